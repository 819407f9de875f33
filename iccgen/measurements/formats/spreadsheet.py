"""CSV and TSV: a row that names the columns, perhaps under a title, and then a row a patch."""

import math
import re
from collections.abc import Sequence

from iccgen.errors import MeasurementError
from iccgen.measurements.formats import fields as known
from iccgen.measurements.formats.table import (
    MAX_FIELDS,
    MAX_ROWS,
    Table,
    add_keyword,
    check_count,
    split_cells,
    to_number,
)

_SEPARATORS = "\t;,| "
_MOST_NOTES = 100  # lines above the table, and lines of text within it
_GROUPS = (known.RGB_FIELDS, known.CMYK_FIELDS, known.LAB_FIELDS, known.XYZ_FIELDS)
_SUMMARY = re.compile(
    r"(total|sum|average|mean|avg|median|min|max|minimum|maximum|std ?dev)\W*", re.I
)
# Some exports repeat these on every row, where CGATS would have a keyword.
_PER_ROW = {"ILLUMINANT": "ILLUMINANT", "OBSERVER": "OBSERVER", "ILL/OBS": "TITLE"}
_CONDITION_FIELDS = ("CONDITION", "MEASUREMENT CONDITION", "MEASUREMENT_CONDITION", "MODE")


def parse_spreadsheet(lines: Sequence[str], source: str) -> list[Table]:
    """One table, or one for each value in a column of measurement conditions."""
    start, separator, names = _find_header(lines, source)
    fields = known.standard_fields(names)
    rows, numbers, notes = [], [], set[str]()
    for number, line in enumerate(lines[start + 1 :], start + 2):
        cells = split_cells(line, separator)
        if _is_patch(cells, line):
            if any(cells[len(fields) :]):
                raise MeasurementError(
                    f"{source}, line {number}: more values than the {len(fields)} named columns; "
                    "if it has decimal commas, save it with semicolons or tabs between values"
                )
            rows.append((cells + [""] * len(fields))[: len(fields)])
            numbers.append(number)
            check_count(source, len(rows), MAX_ROWS, "rows")
        elif line not in notes:
            notes.add(line)
            check_count(source, len(notes), 10 * _MOST_NOTES, "lines that are not patches")
            if _score(cells) and known.standard_fields(cells)[: len(fields)] != fields:
                raise MeasurementError(
                    f"{source}, line {number}: a second table begins, with other columns; "
                    "save each table as a file of its own"
                )
    keywords = _title_keywords(lines[: start + 1])
    whole = Table(source, "", keywords, fields, rows, numbers)
    for field, keyword in _PER_ROW.items():
        for value in filter(None, sorted(set(whole.column(field)))[:10]):
            add_keyword(keywords, keyword, value)
    return _by_condition(whole)


def _find_header(lines: Sequence[str], source: str) -> tuple[int, str, list[str]]:
    for index, line in enumerate(lines[:_MOST_NOTES]):
        ways = [(split_cells(line.lstrip("#"), mark), mark) for mark in _SEPARATORS]
        check_count(source, len(ways[0][0]), MAX_FIELDS, "columns")
        names, separator = max(ways, key=lambda way: _score(way[0]))
        # A title may mention R, G and B too, but has no rows of numbers under it.
        below = (split_cells(text, separator) for text in lines[index + 1 : index + 20])
        telling = (cells for cells in below if _score(cells) or _is_patch(cells, ""))
        if _score(names) and not _score(next(telling, [])):
            check_count(source, len(names), MAX_FIELDS, "columns")
            return index, separator, names
    raise MeasurementError(
        f"{source}: this is not a measurement file (CGATS, CxF3, CSV or a profile), or no row "
        "names its columns; a table needs headings such as R, G, B, L*, a*, b*"
    )


def _score(names: Sequence[str]) -> int:
    """How many of the names are of device values or colours."""
    fields = known.standard_fields(names[: MAX_FIELDS + 1])
    bands = [band for band in map(known.band_of, fields) if band]
    rising = len(bands) >= 10 and bands == sorted(set(bands)) and 2 * len(bands) > len(fields) - 20
    named = sum(len(group) for group in _GROUPS if set(group) <= set(fields))
    return named + len(bands) * rising


def _is_patch(cells: Sequence[str], line: str) -> bool:
    """Empty rows, notes, units, repeated headings and a last row of averages are not."""
    first = next(filter(None, cells), "")
    if (line.startswith("# ") or _SUMMARY.fullmatch(first)) or not first:
        return False
    if sum(map(bool, cells)) == 1:
        return first[0].isdigit() and not re.search("[a-z]{3}", first)  # what is left of a row
    return any(math.isfinite(to_number(cell)) for cell in cells) and not _is_heading(cells)


def _is_heading(cells: Sequence[str]) -> bool:
    return to_number(cells[-1]) >= 680 and bool(_score(cells))  # bands named by bare numbers


def _title_keywords(lines: Sequence[str]) -> dict[str, str]:
    """A line such as "Observer: 10" above the table counts as a keyword, and the rest as prose."""
    keywords: dict[str, str] = {}
    for line in lines[:-1]:
        match = re.match(r'[\s#"]*([A-Za-z_ ]*[A-Za-z])[\s"]*[\s:=,;][\s"]*(\S.*)', line[:500])
        if match:
            add_keyword(keywords, match[1].replace(" ", "_"), match[2].strip('",;\t '))
    add_keyword(keywords, "TITLE", " ".join(line[:500] for line in reversed(lines)))
    return keywords


def _by_condition(table: Table) -> list[Table]:
    field = next((name for name in _CONDITION_FIELDS if table.has(name)), "")
    column = [
        re.sub(r"(M[0-3])\b.*|.*", r"\1", cell.upper(), count=1)
        for cell in table.column(field or "-")
    ]
    tables = []
    for condition in sorted(set(column)):
        kept = [row for row, value in enumerate(column) if value == condition]
        keywords = table.keywords | ({"MEASUREMENT_CONDITION": condition} if condition else {})
        rows, lines = [table.rows[row] for row in kept], [table.lines[row] for row in kept]
        tables.append(Table(table.source, "", keywords, table.fields, rows, lines))
    return tables or [table]
