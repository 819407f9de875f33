"""Patches, and their places on pages."""

import hashlib
import unicodedata
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from iccgen.arrays import Floats, Indices
from iccgen.charts.layout import Layout, Sheet
from iccgen.charts.levels import corners, to_levels
from iccgen.charts.nominal import nominal_lab
from iccgen.charts.shuffle import choose_spacers, shuffle
from iccgen.device import DeviceSpace
from iccgen.errors import SettingsError

Purpose = Literal["profiling", "second", "verification"]
FORMAT_VERSION = 1  # of the files in a chart's folder
LONGEST_NAME = 100  # any longer, and it is too small to read on the page


@dataclass(frozen=True, eq=False)
class Plan:
    """A patch's ID is its row plus 1. Blank paper, with ID 0, fills the slots left over."""

    name: str
    purpose: Purpose
    space: DeviceSpace
    device: Floats  # (n, channels), 0 to 1, in steps of 1/255
    expected_lab: Floats  # (n, 3), absolute. In a verification chart, the colours asked for
    sheet: Sheet

    def __len__(self) -> int:
        return len(self.device)

    @cached_property
    def layout(self) -> Layout:
        return Layout.holding(len(self), self.sheet)

    @cached_property
    def code(self) -> str:
        """A fingerprint of what each strip holds, to match a print with its files."""
        strips = to_levels(self.slot_device).reshape(self.layout.strips, -1)
        return hashlib.sha256(str(strips.tolist()).encode()).hexdigest()[:6]

    @property
    def summary(self) -> str:
        return f"{self.purpose} chart {self.code}, {len(self)} {self.space.name} patches"

    @property
    def paper_lab(self) -> Floats:
        return self.expected_lab[self.space.ink(self.device).sum(1).argmin()]

    @cached_property
    def slot_ids(self) -> Indices:
        ids = np.arange(1, self.layout.slots + 1)
        ids[len(self) :] = 0
        return ids[shuffle(self._lab_by_id[ids], self.layout.steps)]

    @cached_property
    def slot_device(self) -> Floats:
        return np.vstack([self.space.paper, self.device])[self.slot_ids]

    @property
    def slot_lab(self) -> Floats:
        return self._lab_by_id[self.slot_ids]

    @property
    def slots_by_id(self) -> Indices:
        """The slot of each patch in order of ID, then the padding's slots."""
        return np.argsort(np.where(self.slot_ids, self.slot_ids, len(self) + 1), kind="stable")

    @cached_property
    def spacers(self) -> Floats:
        """Device values of the bars between patches: (strips, steps + 1, channels)."""
        palette = corners(self.space)
        if self.space.size == 1:
            palette = np.array([[0], [128], [255]]) / 255
        strips_lab = self.slot_lab.reshape(self.layout.strips, self.layout.steps, 3)
        return palette[choose_spacers(strips_lab, nominal_lab(self.space, palette), self.paper_lab)]

    @property
    def _lab_by_id(self) -> Floats:
        return np.vstack([self.paper_lab, self.expected_lab])


def clean_name(name: str) -> str:
    """The name on one line, without the characters that XML cannot hold."""
    letters = unicodedata.normalize("NFC", " ".join(name.split()))
    if len(letters) > LONGEST_NAME:
        raise SettingsError(f"the chart's name must be at most {LONGEST_NAME} characters long")
    return "".join(
        "\ufffd" if unicodedata.category(c) in ("Cc", "Cs") or c in "\ufffe\uffff" else c
        for c in letters
    )
