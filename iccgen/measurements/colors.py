"""The measured colours in a table: its spectra if it has any, else its Lab, else its XYZ."""

from dataclasses import dataclass

import numpy as np

from iccgen.arrays import Floats
from iccgen.color.lab import lab_to_xyz
from iccgen.color.spectra import NEEDED_NM, Illuminant, covers_vision, named_illuminant
from iccgen.measurements import embedding, header
from iccgen.measurements.formats.fields import LAB_FIELDS, XYZ_FIELDS, band_of
from iccgen.measurements.formats.table import Table, to_number
from iccgen.measurements.patches import FACTOR_RANGE, Conditions, impossible_lab

_LCH_FIELDS = ("LAB_L", "LAB_C", "LAB_H")
_PAIRED_VALUES = ("SPECTRAL_DEC", "SPECTRAL_PCT")  # each follows a column of SPECTRAL_NM
_PERCENT_FROM = 2.0  # factors stay under this, and percentages of any real chart pass it


@dataclass(frozen=True, eq=False)
class Colors:
    xyz: Floats
    conditions: Conditions
    wavelengths: Floats | None = None
    spectra: Floats | None = None


def has_colors(table: Table) -> bool:
    """Whether it has readings: charts are exported with columns that are empty or all zero."""
    groups = (LAB_FIELDS, _LCH_FIELDS, XYZ_FIELDS)
    columns = _band_columns(table)
    columns += [table.fields.index(group[1]) for group in groups[2:] if table.has(*group)]
    columns += [table.fields.index(group[0]) for group in groups[:2] if table.has(*group)]
    return not header.is_chart(table) and any(_filled(table, column) for column in columns)


def read_colors(table: Table, light: Illuminant | None) -> Colors:
    """With no `light`, colours are for D50, or for the light that our own profile records."""
    header.require_absolute(table)
    condition, stored = header.measurement_condition(table), embedding.stored_light(table)
    wavelengths, spectra = read_spectra(table) or (None, None)
    if spectra is not None:
        spectra = _factors(table, spectra, "a reflectance")
    if stored and light is None:
        xyz = _factors(table, table.numbers(*XYZ_FIELDS), "XYZ")
        return Colors(xyz, Conditions(condition, *stored), wavelengths, spectra)
    light = light or named_illuminant("D50")
    if wavelengths is None or spectra is None:
        return Colors(_colorimetric(table, light), Conditions(condition))
    conditions = Conditions(condition, light.name, light.adaptation)
    return Colors(light.to_xyz(wavelengths, spectra), conditions, wavelengths, spectra)


def read_spectra(table: Table) -> tuple[Floats, Floats] | None:
    """Rising wavelengths and values as written, if there are enough bands to give a colour."""
    columns = [column for column in _band_columns(table) if _filled(table, column, zeros=True)]
    if not columns:
        return None
    wavelengths, values = _wavelengths(table, columns), table.numbers_at(columns)
    order = np.argsort(wavelengths)
    if (np.diff(wavelengths[order]) < 0.1).any():
        raise table.error("it has two columns for one wavelength; keep one set of spectra")
    # Some tools pad with zeros where the instrument sees nothing.
    seen = np.flatnonzero(values.any(0)[order])
    order = order[seen[0] : seen[-1] + 1] if len(seen) else order[:0]
    return (wavelengths[order], values[:, order]) if covers_vision(wavelengths[order]) else None


def _band_columns(table: Table) -> list[int]:
    return [
        column
        for column, field in enumerate(table.fields)
        if band_of(field) or (field in _PAIRED_VALUES and table.fields[column - 1] == "SPECTRAL_NM")
    ]


def _filled(table: Table, column: int, zeros: bool = False) -> bool:
    return any(row[column].strip("" if zeros else "0.,-") for row in table.rows)


def _wavelengths(table: Table, columns: list[int]) -> Floats:
    if table.fields[columns[0]] in _PAIRED_VALUES:
        listed = table.numbers_at([column - 1 for column in columns])
        table.refuse(listed != listed[0], "its wavelengths differ from those of the first patch")
        table.refuse(np.abs(listed - 700) > 500, "a wavelength is not in nanometres")
        return listed[0]
    named = np.array([band_of(table.fields[column]) or 0 for column in columns])
    # Argyll rounds the names of its 3⅓ nm bands, and gives the true range in keywords.
    ends = [to_number(table.keywords.get(f"SPECTRAL_{end}_NM", "")) for end in ("START", "END")]
    even = np.linspace(
        *(ends if np.allclose(ends, named[[0, -1]], 0, 0.5) else named[[0, -1]]), len(named)
    )
    return even if np.abs(even - named).max() <= 0.501 else named


def _colorimetric(table: Table, light: Illuminant) -> Floats:
    if light.name != "D50":
        raise table.error(
            f"it has no spectra, which illuminant {light.name} needs; "
            "export the measurements with spectra, or leave the illuminant at D50"
        )
    if other := header.other_colorimetry(table):
        raise table.error(
            f"its colours are for {other}, and it has no spectra; "
            "export the measurements with spectra, or as Lab for D50 and the 2° observer"
        )
    lit = table.has("LAB_L") and _filled(table, table.fields.index("LAB_L"))
    # Lab comes first: at the usual two decimals, XYZ is too coarse for the darkest patches.
    if lit and table.has(*LAB_FIELDS):
        lab = table.numbers(*LAB_FIELDS)
    elif lit and table.has(*_LCH_FIELDS):
        lightness, chroma, hue = table.numbers(*_LCH_FIELDS).T
        hue = np.radians(hue)
        lab = np.column_stack([lightness, chroma * np.cos(hue), chroma * np.sin(hue)])
    elif table.has(*XYZ_FIELDS):
        return _factors(table, table.numbers(*XYZ_FIELDS), "XYZ")
    else:
        raise table.error(
            f"its spectra must cover {NEEDED_NM[0]} to {NEEDED_NM[1]} nm with no gaps; "
            "export the measurements with every band, or with Lab"
        )
    table.refuse(impossible_lab(lab), "no print has this Lab colour; correct it, or measure again")
    return lab_to_xyz(lab)


def _factors(table: Table, values: Floats, name: str) -> Floats:
    """XYZ or reflectances with a perfect white at 1, whether written so or in percent."""
    tops = np.sort(values.max(1))
    if embedding.stored_light(table) or tops[-1 - len(tops) // 10] > _PERCENT_FROM:
        values = values / 100
    outside = (values < FACTOR_RANGE[0]) | (values > FACTOR_RANGE[1])
    table.refuse(
        outside, f"{name} here is beyond what a print reflects; correct it, or measure again"
    )
    return values
