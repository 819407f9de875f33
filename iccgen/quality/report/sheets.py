"""Patches as they lie on the printed sheets, coloured by their errors."""

import math
import re
from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from iccgen.quality.comparison import Comparison, Patch
from iccgen.quality.report.pictures import swatches

# Steps of ΔE00 in the words commonly used for them, on a scale that darkens evenly.
_EDGES = (0.5, 1, 2, 3, 5)
_BANDS = {
    "under 0.5": "#f4f1ea",
    "0.5 to 1": "#f7e3b0",
    "1 to 2": "#f5b968",
    "2 to 3": "#e9803c",
    "3 to 5": "#c6412c",
    "over 5": "#741526",
}
_PLACE = re.compile(r"(?:(?:PAGE )?(\d{1,3})[-_ ]?)?([A-Z]{1,3})[-_ ]?(\d{1,4})")
_NUMBER_FIRST = re.compile(r"(\d+)([A-Z]+)")
_MOST_PAGES = 60  # more than that, and the labels were no places


class Cell(NamedTuple):
    x: int
    y: int
    patch: Patch
    color: str
    heat: str
    misread: bool


@dataclass(frozen=True)
class SheetMap:
    rows: list[str]  # their labels, which are empty if the places are unknown
    columns: list[str]
    cells: list[Cell]


def bands(comparison: Comparison) -> list[tuple[str, str, float]]:
    """Each step's label, colour and share of the patches."""
    steps = np.digitize(comparison.errors[comparison.counted], _EDGES)
    shares = np.bincount(steps, minlength=len(_BANDS)) / len(steps)
    return list(zip(_BANDS, _BANDS.values(), shares.tolist()))


def maps(comparison: Comparison) -> list[SheetMap]:
    """A map a page, with its long side across. Patches without places go in the file's order."""
    patches = comparison.patches(range(len(comparison.errors)))
    colors = swatches(comparison.measurements.absolute_lab)
    heats = np.array(list(_BANDS.values()))[np.digitize(comparison.errors, _EDGES)].tolist()
    pages = _by_place(patches)
    labelled = pages is not None
    made = []
    for page in pages or _by_order(len(patches)):
        rows, columns = (_ranks([place[axis] for place in page.values()]) for axis in (0, 1))
        if len(rows) > len(columns):
            rows, columns, page = columns, rows, {i: (x, y) for i, (y, x) in page.items()}
        cells = [
            Cell(columns[x], rows[y], patches[i], colors[i], heats[i], not comparison.counted[i])
            for i, (y, x) in page.items()
        ]
        labels = ([label if labelled else "" for label in axis] for axis in (rows, columns))
        made.append(SheetMap(next(labels), next(labels), cells))
    return made


def _by_place(patches: tuple[Patch, ...]) -> list[dict[int, tuple[str, str]]] | None:
    """Each page's patches, by row of the file. A place that comes again is on a further page."""
    pages: dict[tuple[int, int, int], dict[int, tuple[str, str]]] = defaultdict(dict)
    seen: Counter[tuple[int, str]] = Counter()
    for row, patch in enumerate(patches):
        place = patch.place.upper()
        turned = _NUMBER_FIRST.fullmatch(place)
        match = _PLACE.fullmatch(turned[2] + turned[1] if turned else place)
        if not match:
            return None
        page, strip, number = match.groups("0")
        seen[patch.sheet, place] += 1
        pages[patch.sheet, seen[patch.sheet, place], int(page)][row] = (strip, str(int(number)))
    return [pages[key] for key in sorted(pages)] if len(pages) <= _MOST_PAGES else None


def _by_order(count: int) -> list[dict[int, tuple[str, str]]]:
    width = math.ceil(math.sqrt(1.5 * count))
    return [{row: (str(row // width), str(row % width)) for row in range(count)}]


def _ranks(labels: list[str]) -> dict[str, int]:
    """B comes before AA, as 2 does before 10."""
    ordered = sorted(set(labels), key=lambda label: (len(label), label))
    return {label: rank for rank, label in enumerate(ordered)}
