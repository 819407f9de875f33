"""How many patches a chart has."""

import math
from numbers import Integral
from typing import NamedTuple

from iccgen.charts.layout import Layout, Sheet
from iccgen.charts.plan import Purpose
from iccgen.device import DeviceSpace
from iccgen.errors import SettingsError


class Sizes(NamedTuple):
    fewest: int
    usual: int
    most: int


_COLOR: dict[Purpose, Sizes] = {
    "profiling": Sizes(50, 360, 10_000),
    "second": Sizes(12, 120, 2000),
    "verification": Sizes(20, 80, 2000),
}
_GREY: dict[Purpose, Sizes] = {
    "profiling": Sizes(8, 52, 1000),
    "second": Sizes(12, 20, 250),
    "verification": Sizes(8, 20, 100),
}


def patch_count(
    purpose: Purpose, space: DeviceSpace, sheet: Sheet, patches: int | None, pages: int | None
) -> int:
    """As asked, or else the usual number, raised to fill the last strip.

    A first colour chart fills its last page too, unless that would more than double it.
    """
    fewest, usual, most = (_GREY if space.size == 1 else _COLOR)[purpose]
    if patches is not None and pages is not None:
        raise SettingsError("give the number of patches or of pages, not both")
    for option, value in {"patches": patches, "pages": pages}.items():
        if value is not None and not isinstance(value, Integral):
            raise SettingsError(f"{option} must be a whole number, not {value!r}")
    if pages is not None:
        patches = pages * sheet.capacity
    elif patches is None:
        patches = math.ceil(usual / sheet.steps) * sheet.steps
        whole_pages = math.ceil(usual / sheet.capacity) * sheet.capacity
        if purpose == "profiling" and space.size > 1 and whole_pages <= 2 * usual:
            patches = whole_pages
    if not fewest <= patches <= most:
        reason = "" if pages is None else f" ({pages} × {sheet.capacity} a page)"
        raise SettingsError(
            f"a {purpose} chart in {space.name} has from {fewest} to {most} patches, "
            f"not {patches}{reason}"
        )
    Layout.holding(patches, sheet)  # refuses too many strips, before the long work
    return int(patches)
