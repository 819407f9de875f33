"""Checks on the numbers that callers and files give."""

import numpy as np
from numpy.typing import ArrayLike

from iccgen.arrays import Floats, Mask
from iccgen.color.lab import lab_to_xyz
from iccgen.color.spectra import NEEDED_NM, covers_vision, named_illuminant
from iccgen.errors import MeasurementError

FACTOR_RANGE = (-0.25, 4.0)  # noise takes dark bands below 0, and fluorescent inks far above 1


def impossible_lab(lab: Floats) -> Mask:
    """Which values are past any print, with room for noise and fluorescent inks."""
    return (lab < [-5, -200, -200]) | (lab > [130, 200, 200])


def checked_colors(
    count: int,
    lab: ArrayLike | None,
    xyz: ArrayLike | None,
    spectra: ArrayLike | None,
    wavelengths: ArrayLike | None,
) -> tuple[Floats, Floats | None, Floats | None]:
    given = sum(colors is not None for colors in (lab, xyz, spectra))
    require(given == 1, "give the colours as exactly one of lab, xyz and spectra")
    if lab is not None:
        values = checked_array("lab", lab, count, 3)
        require(
            not impossible_lab(values).any(), "lab needs L* from 0 to 100, and signed a* and b*"
        )
        return lab_to_xyz(values), None, None
    if xyz is not None:
        return _factors("xyz", xyz, count, 3), None, None
    require(wavelengths is not None, "spectra need their wavelengths")
    bands = checked_array("wavelengths", wavelengths, None, 1)[:, 0]
    require(
        covers_vision(bands),
        "wavelengths must rise, and cover {} to {} nm with no gaps".format(*NEEDED_NM),
    )
    factors = _factors("spectra", spectra, count, len(bands))
    return named_illuminant("D50").to_xyz(bands, factors), bands, factors


def _factors(name: str, given: object, rows: int, width: int) -> Floats:
    values = checked_array(name, given, rows, width)
    inside = FACTOR_RANGE[0] <= values.min() and values.max() <= FACTOR_RANGE[1]
    require(inside, f"{name} must have a perfect white at 1; divide percentages by 100")
    return values


def checked_array(name: str, given: object, rows: int | None, width: int) -> Floats:
    try:
        values = np.array(given, float)
    except (TypeError, ValueError) as cause:
        raise MeasurementError(f"{name} must be an array of numbers: {cause}") from cause
    if values.ndim == 1 and width == 1:
        values = values[:, None]
    fits = values.shape[1:] == (width,) and len(values) == (rows or len(values)) > 0
    require(fits, f"{name} must be shaped ({rows or 'patches'}, {width}), not {values.shape}")
    for row, _ in np.argwhere(~np.isfinite(values))[:1]:
        raise MeasurementError(f"{name}[{row}] is not finite; correct it, or leave the patch out")
    return values


def require(holds: object, message: str) -> None:
    if not holds:
        raise MeasurementError(message)
