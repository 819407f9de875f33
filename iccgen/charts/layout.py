"""Where patches go. Strips run down the page and are lettered; their patches are numbered.

Lengths are millimetres from the top left of the printed area, which is the paper less its margins.
Slots count the places for patches, strip after strip.
"""

import math
from dataclasses import dataclass
from string import ascii_uppercase
from typing import NamedTuple

from iccgen.charts.instruments import Instrument, instrument_named, paper_size
from iccgen.errors import SettingsError

MARGIN = 6  # most printers can print this close to the edge
HEADER = 16  # the name, the instructions, the ruler and the strips' letters
FEWEST_STEPS = 3  # fewer, and a strip's direction cannot be told
STRIP_NAMES = [first + last for first in ["", *ascii_uppercase] for last in ascii_uppercase]


class Box(NamedTuple):
    left: float
    top: float
    width: float
    height: float


@dataclass(frozen=True)
class Sheet:
    """How much a page of this paper holds for this instrument."""

    instrument: Instrument
    paper: tuple[float, float]

    @classmethod
    def named(cls, instrument: str, paper: str) -> "Sheet":
        sheet = cls(instrument_named(instrument), paper_size(paper))
        if sheet.steps < FEWEST_STEPS or sheet.strips < 1:
            raise SettingsError(f"paper {paper} is too small for strips that {instrument} can read")
        return sheet

    @property
    def printed_area(self) -> tuple[float, float]:
        return self.paper[0] - 2 * MARGIN, self.paper[1] - 2 * MARGIN

    @property
    def left(self) -> float:
        return max(self.instrument.clip - MARGIN, 0)

    @property
    def top(self) -> float:
        return HEADER + self.instrument.lead_in

    @property
    def pitch(self) -> float:
        return self.instrument.length + self.instrument.spacer

    @property
    def strips(self) -> int:
        return int((self.printed_area[0] - self.left) // self.instrument.width)

    @property
    def steps(self) -> int:
        tool = self.instrument
        room = self.paper[1] - MARGIN - self.top - tool.lead_out - tool.stagger
        return int((min(room, tool.longest_strip) - tool.spacer) // self.pitch)

    @property
    def capacity(self) -> int:
        return self.strips * self.steps


@dataclass(frozen=True)
class Layout:
    sheet: Sheet
    strips: int
    steps: int  # patches in every strip

    @classmethod
    def holding(cls, patches: int, sheet: Sheet) -> "Layout":
        """The fewest strips that hold the patches, no longer than they need be."""
        strips = math.ceil(patches / sheet.steps)
        if strips > len(STRIP_NAMES):
            raise SettingsError(
                f"{patches} patches need {strips} strips on this paper, and the limit is "
                f"{len(STRIP_NAMES)}; use fewer patches or longer paper"
            )
        return cls(sheet, strips, math.ceil(patches / strips))

    @property
    def slots(self) -> int:
        return self.strips * self.steps

    @property
    def pages(self) -> list[range]:
        """The strips of each page."""
        starts = range(0, self.strips, self.sheet.strips)
        return [range(start, min(start + self.sheet.strips, self.strips)) for start in starts]

    def place(self, slot: int) -> str:
        strip, step = divmod(slot, self.steps)
        return f"{STRIP_NAMES[strip]}{step + 1}"

    def page(self, slot: int) -> int:
        """The slot's page, counted from 1."""
        return slot // self.steps // self.sheet.strips + 1

    def spacer_box(self, strip: int, step: int) -> Box:
        """The bar above a patch. One more, at `step == steps`, closes the strip."""
        sheet, tool = self.sheet, self.sheet.instrument
        column = strip % sheet.strips
        top = sheet.top + column % 2 * tool.stagger + step * sheet.pitch
        return Box(sheet.left + column * tool.width, top, tool.width, tool.spacer)

    def patch_box(self, slot: int) -> Box:
        bar = self.spacer_box(*divmod(slot, self.steps))
        return bar._replace(top=bar.top + bar.height, height=self.sheet.instrument.length)
