"""A printer as a profile describes it. Lab is media-relative."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from iccgen import icc
from iccgen.arrays import Floats
from iccgen.color.lab import (
    D50,
    PERCEPTUAL_BLACK_XYZ,
    lab_to_xyz,
    lift_black,
)
from iccgen.device import DeviceSpace
from iccgen.lut.interpolation import mesh
from iccgen.quality.gamut import Gamut
from iccgen.settings import Intent

TABLES: tuple[Intent, ...] = ("perceptual", "relative", "saturation")
MOST_CHANNELS = 8  # the cube's faces, and so the work, more than double with each ink
_CLIMB = (4, 1.5, 0.5)  # in Lab; total ink peaks sharply, by up to 1% between random colours


@dataclass(frozen=True, eq=False)
class Printer:
    profile: icc.Profile

    @cached_property
    def space(self) -> DeviceSpace:
        return icc.device_space(self.profile)

    @property
    def is_measurable(self) -> bool:
        """Whether the channels are amounts of light or of ink, and few enough to search."""
        name = self.profile.header.space
        inks = name.endswith("CLR") and self.profile.channels <= MOST_CHANNELS
        return inks or name in ("GRAY", "RGB", "CMY", "CMYK")

    @cached_property
    def paper_xyz(self) -> Floats:
        return icc.media_white(self.profile)

    def printed(self, device: Floats, intent: Intent = "relative") -> Floats:
        return icc.to_lab(self.profile, device, intent)

    def separated(self, lab: Floats, intent: Intent = "relative") -> Floats:
        """Device values for an image's colours, whose black is L* 0."""
        if self.profile.version >= 4 and intent != "relative":
            lab = lift_black(lab, PERCEPTUAL_BLACK_XYZ)
        return icc.from_lab(self.profile, lab, intent)

    def proof(self, lab: Floats, intent: Intent = "relative") -> Floats:
        """How an image's colours print."""
        return self.printed(self.separated(lab, intent))

    @cached_property
    def black_lab(self) -> Floats:
        """How an image's black prints."""
        return self.proof(np.zeros(3), "perceptual")

    def compensated(self, lab: Floats) -> Floats:
        """An image's colours after black point compensation."""
        return lift_black(lab, D50 * lab_to_xyz(self.black_lab)[1])

    @cached_property
    def used_space(self) -> DeviceSpace:
        """The space, limited to the most ink and the most black that any table asks for."""
        if self.space.additive:
            return self.space
        device = np.vstack([_heavy_inks(self.profile, intent) for intent in TABLES])
        black = self.space.black_channel
        most_black = 1.0 if black is None else float(device[:, black].max())
        return self.space.limited(float(device.sum(1).max()), most_black)

    @cached_property
    def gamut(self) -> Gamut:
        return Gamut.of(self.used_space, self.printed)


def _heavy_inks(profile: icc.Profile, intent: Intent) -> Floats:
    """Separations of a usual grid's nodes and of many shadows, then ever nearer to the heaviest."""
    random = np.random.default_rng(0)
    nodes = mesh([np.linspace(0, 100, 33), *[np.linspace(-128, 127, 33)] * 2])
    shadows = np.c_[100 * random.random(10_000) ** 2, random.normal(0, 30, (10_000, 2))]
    lab = np.vstack([nodes, shadows])
    device = icc.from_lab(profile, lab, intent)
    for reach in _CLIMB:
        nearby = random.normal(lab[np.argsort(device.sum(1))[-100:]].repeat(30, 0), reach)
        lab = np.vstack([lab, nearby])
        device = np.vstack([device, icc.from_lab(profile, nearby, intent)])
    return device
