"""What a page shows, in millimetres from the top left of its printed area."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from iccgen.arrays import Floats
from iccgen.charts.layout import HEADER, STRIP_NAMES, Box
from iccgen.charts.plan import Plan
from iccgen.device import DeviceSpace

INSTRUCTIONS = "Print with colour management OFF, at 100% size, with no fit to page."
_LINE = 0.2


class Label(NamedTuple):
    """Text, made smaller if it would be wider than `room`."""

    text: str
    left: float
    baseline: float
    size: float
    room: float
    centered: bool = False


@dataclass(frozen=True, eq=False)
class Page:
    fills: list[tuple[Box, Floats]]  # with their device values
    labels: list[Label]


def text_color(space: DeviceSpace) -> Floats:
    """Black, from the black ink alone where there is one."""
    if space.black_channel is None:
        return space.ink(np.ones(space.size))
    return np.eye(space.size)[space.black_channel]


def compose(plan: Plan) -> Iterator[Page]:
    layout = plan.layout
    width = layout.sheet.printed_area[0]
    ruler_length = 100 if width >= 130 else 50
    ruler = [(box, text_color(plan.space)) for box in _ruler(ruler_length)]
    for number, strips in enumerate(layout.pages, 1):
        title = f"{plan.name}  |  page {number} of {len(layout.pages)}  |  {plan.summary}"
        fills = list(ruler)
        labels = [
            Label(title, 0, 3.2, 3.2, width),
            Label(INSTRUCTIONS, 0, 7.2, 2.8, width),
            Label(f"must be {ruler_length} mm", ruler_length + 2, 11, 2.6, 28),
        ]
        for strip in strips:
            for step, device in enumerate(plan.spacers[strip]):
                fills.append((layout.spacer_box(strip, step), device))
            for slot in range(strip * layout.steps, (strip + 1) * layout.steps):
                fills.append((layout.patch_box(slot), plan.slot_device[slot]))
            head = layout.spacer_box(strip, 0)
            labels.append(Label(STRIP_NAMES[strip], head.left, HEADER, 3.6, head.width, True))
        yield Page(fills, labels)


def _ruler(length: int) -> Iterator[Box]:
    base = 11
    yield Box(0, base, length + _LINE, _LINE)
    for mark in range(length + 1):
        height = 2.4 if mark % 10 == 0 else 1.6 if mark % 5 == 0 else 0.8
        yield Box(mark, base - height, _LINE, height)
