"""The spectra in a table, and their wavelengths."""

import numpy as np

from iccgen.arrays import Floats
from iccgen.color.spectra import covers_vision
from iccgen.measurements.formats.fields import band_of
from iccgen.measurements.formats.table import Table, to_number

# Each of these follows a column of SPECTRAL_NM.
_PAIRED_VALUES = ("SPECTRAL_DEC", "SPECTRAL_PCT", "SPECTRAL_VAL")


def read_spectra(table: Table) -> tuple[Floats, Floats]:
    """Rising wavelengths and the values as written. There may be no bands at all."""
    columns = [column for column in band_columns(table) if any(row[column] for row in table.rows)]
    if not columns:
        return np.empty(0), np.empty((len(table), 0))
    wavelengths, values = _wavelengths(table, columns), table.numbers_at(columns)
    order = np.argsort(wavelengths)
    if (np.diff(wavelengths[order]) < 0.1).any():
        raise table.error("it has two columns for one wavelength; keep one set of spectra")
    return wavelengths[order], values[:, order]


def read_reflectances(table: Table) -> tuple[Floats, Floats] | None:
    """The spectra, if they are enough for a colour, less any end bands that are all zero."""
    wavelengths, values = read_spectra(table)
    seen = np.flatnonzero(values.any(0))  # some tools pad where the instrument sees nothing
    kept = slice(seen[0], seen[-1] + 1) if len(seen) else slice(0)
    return (wavelengths[kept], values[:, kept]) if covers_vision(wavelengths[kept]) else None


def band_columns(table: Table) -> list[int]:
    return [
        column
        for column, field in enumerate(table.fields)
        if band_of(field) or (field in _PAIRED_VALUES and table.fields[column - 1] == "SPECTRAL_NM")
    ]


def _wavelengths(table: Table, columns: list[int]) -> Floats:
    if table.fields[columns[0]] in _PAIRED_VALUES:
        listed = table.numbers_at([column - 1 for column in columns])
        table.refuse(listed != listed[0], "its wavelengths differ from those of the first patch")
        table.refuse(np.abs(listed - 700) > 500, "a wavelength is not in nanometres")
        return listed[0]
    named = np.array([band_of(table.fields[column]) or 0 for column in columns])
    # Argyll rounds the names of its 3⅓ nm bands, and gives the true range in keywords.
    ends = [to_number(table.keywords.get(f"SPECTRAL_{end}_NM", "")) for end in ("START", "END")]
    start, end = ends if np.allclose(ends, named[[0, -1]], 0, 0.5) else named[[0, -1]]
    even = np.linspace(start, end, len(named))
    return even if np.abs(even - named).max() <= 0.501 else named
