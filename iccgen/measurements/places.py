"""Where patches are on the sheet, in the form that charts print: B12."""

import re
from collections.abc import Sequence
from string import ascii_uppercase

from iccgen.measurements.formats.table import Table

_PLACE = re.compile(r"(\d{1,2}[-_ ]?)?[A-Za-z]{1,2}[-_ ]?\d{1,3}|\d{1,3}[A-Za-z]{1,2}")
_PAST_Z = re.compile(r"[A-~]\d{1,3}")  # i1Profiler goes on through ASCII: Z1, [1, \1, ]1


def places_in(table: Table) -> tuple[str, ...]:
    """Its column of places, or else the names or IDs if they look like places."""
    if any(places := table.column("SAMPLE_LOC")):
        return tuple(places)
    for field in ("SAMPLE_NAME", "SAMPLE_ID"):
        labels = table.column(field)
        if all(map(_PLACE.fullmatch, labels)):
            return tuple(labels)
        if all(map(_PAST_Z.fullmatch, labels)):
            return tuple(_letters(ord(label[0]) - ord("A")) + label[1:] for label in labels)
    return ("",) * len(table)


def grid_places(positions: Sequence[Sequence[str]]) -> list[str]:
    """From each patch's page, row and column, which some files count from 0 and some from 1."""
    numeric = all(re.fullmatch("[0-9]{1,4}", part) for place in positions for part in place)
    if not numeric or len(set(map(tuple, positions))) < len(positions):
        return [""] * len(positions)
    pages, rows, columns = ([int(part) for part in axis] for axis in zip(*positions))
    first, paged = min(1, *rows, *columns), len(set(pages)) > 1
    return [
        f"page {page} {_letters(column - first)}{row - first + 1:02}"
        if paged
        else f"{_letters(column - first)}{row - first + 1}"
        for page, row, column in zip(pages, rows, columns)
    ]


def _letters(column: int) -> str:
    """A, B, ... Z, AA, AB, ..."""
    rounds, letter = divmod(column, 26)
    return (_letters(rounds - 1) if rounds else "") + ascii_uppercase[letter]
