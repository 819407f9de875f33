"""Measured patches, whatever file they came from."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from iccgen.arrays import Floats, Indices, Mask
from iccgen.color.lab import lab_to_xyz, xyz_to_lab
from iccgen.color.spectra import NEEDED_NM, covers_vision, named_illuminant
from iccgen.device import CMYK, GRAY, RGB, DeviceSpace
from iccgen.errors import MeasurementError

FACTOR_RANGE = (-0.25, 4.0)  # noise takes dark bands below 0, and fluorescent inks far above 1
DECIMALS = 9  # far below any instrument's noise; the text in a profile then holds every digit

_SPACES = {"rgb": RGB, "cmyk": CMYK, "gray": GRAY, "grey": GRAY}


@dataclass(frozen=True, eq=False)
class Conditions:
    measurement: str | None = None  # M0 to M3 of ISO 13655, where the file says
    illuminant: str = "D50"
    adaptation: Floats | None = None  # 3 × 3 from another illuminant to D50: the `chad` tag


@dataclass(frozen=True, eq=False)
class Measurements:
    """One row a reading, in the file's order. Repeats stay as rows of their own."""

    space: DeviceSpace  # with the ink limit that the file states, if any
    device: Floats  # (n, channels), 0 to 1
    xyz: Floats  # (n, 3), absolute, adapted to D50; a perfect white has Y = 1
    ids: tuple[str, ...]
    places: tuple[str, ...]  # where each patch is on the sheet, such as "B12"; "" if unknown
    sheets: Indices  # (n,) which print each patch is from, counted from 0
    wavelengths: Floats | None = None  # (bands,) nm
    spectra: Floats | None = None  # (n, bands) reflectance factors, 1 for a perfect white
    conditions: Conditions = field(default_factory=Conditions)
    sources: tuple[Path, ...] = ()

    def __len__(self) -> int:
        return len(self.device)

    @property
    def absolute_lab(self) -> Floats:
        return xyz_to_lab(self.xyz)

    @classmethod
    def from_arrays(
        cls,
        space: DeviceSpace | str,
        device: ArrayLike,
        *,
        lab: ArrayLike | None = None,
        xyz: ArrayLike | None = None,
        spectra: ArrayLike | None = None,
        wavelengths: ArrayLike | None = None,
        ids: Sequence[object] | None = None,
        places: Sequence[str] | None = None,
        sheets: ArrayLike | None = None,
        condition: str | None = None,
    ) -> "Measurements":
        """Measurements in "rgb", "cmyk" or "gray", from device values of 0 to 1 and their colours.

        Give one of `lab` and `xyz` (absolute, D50, 2°, white at Y = 1) and `spectra` (0 to 1).
        """
        if not isinstance(space, DeviceSpace):
            _require(
                str(space).lower() in _SPACES, f"space must be rgb, cmyk or gray, not {space!r}"
            )
            space = _SPACES[space.lower()]
        values = _array("device", device, None, space.size)
        _require(
            np.abs(values - 0.5).max() <= 0.5 + 1e-6,
            f"device values run from 0 to 1, and these from {values.min():g} to {values.max():g}; "
            "divide 8-bit values by 255, and percentages by 100",
        )
        count = len(values)
        colors, bands, factors = _colors(count, lab, xyz, spectra, wavelengths)
        names = tuple(map(str, range(1, count + 1) if ids is None else ids))
        places = ("",) * count if places is None else tuple(map(str, places))
        _require(len(names) == len(places) == count, f"ids and places need {count} entries each")
        prints = np.zeros(count) if sheets is None else _array("sheets", sheets, count, 1)[:, 0]
        _require(condition in (None, "M0", "M1", "M2", "M3"), "condition must be M0, M1, M2 or M3")
        numbered = np.unique(prints, return_inverse=True)[1]
        made = cls(space, values.clip(0, 1), colors, names, places, numbered, bands, factors)
        return tidied(replace(made, conditions=Conditions(condition)))

    def select(self, rows: ArrayLike | slice) -> "Measurements":
        """The patches that a mask, a slice or a list of indices picks."""
        picks: Any = rows if isinstance(rows, slice) else np.asarray(rows)
        kept = np.arange(len(self))[picks if np.size(picks) else slice(0)]
        return replace(
            self,
            device=self.device[kept],
            xyz=self.xyz[kept],
            ids=tuple(self.ids[row] for row in kept),
            places=tuple(self.places[row] for row in kept),
            sheets=self.sheets[kept],
            spectra=None if self.spectra is None else self.spectra[kept],
        )

    def as_rgb(self) -> "Measurements":
        """Grey patches as the equal R, G and B that print them. Other spaces stay as they are."""
        if self.space.name != GRAY.name:
            return self
        return replace(self, space=RGB, device=self.device.repeat(3, axis=1))


def tidied(patches: Measurements) -> Measurements:
    """Rounded to `DECIMALS`, and in the grey space if they are a ramp of equal R, G and B."""
    space, device = patches.space, patches.device.round(DECIMALS)
    if space.name == RGB.name and not np.ptp(device, axis=1).any() and np.ptp(device):
        space, device = GRAY, device[:, :1]
    spectra = None if patches.spectra is None else patches.spectra.round(DECIMALS)
    xyz = patches.xyz.round(DECIMALS)
    return replace(patches, space=space, device=device, xyz=xyz, spectra=spectra)


def impossible_lab(lab: Floats) -> Mask:
    """Which values are past any print, with room for noise and fluorescent inks."""
    return (lab < [-5, -200, -200]) | (lab > [130, 200, 200])


def _colors(
    count: int,
    lab: ArrayLike | None,
    xyz: ArrayLike | None,
    spectra: ArrayLike | None,
    wavelengths: ArrayLike | None,
) -> tuple[Floats, Floats | None, Floats | None]:
    given = sum(colors is not None for colors in (lab, xyz, spectra))
    _require(given == 1, "give the colours as exactly one of lab, xyz and spectra")
    if lab is not None:
        values = _array("lab", lab, count, 3)
        _require(
            not impossible_lab(values).any(), "lab needs L* from 0 to 100, and signed a* and b*"
        )
        return lab_to_xyz(values), None, None
    if xyz is not None:
        return _factors("xyz", xyz, count, 3), None, None
    _require(wavelengths is not None, "spectra need their wavelengths")
    bands = _array("wavelengths", wavelengths, None, 1)[:, 0]
    _require(
        covers_vision(bands),
        "wavelengths must rise, and cover {} to {} nm with no gaps".format(*NEEDED_NM),
    )
    factors = _factors("spectra", spectra, count, len(bands))
    return named_illuminant("D50").to_xyz(bands, factors), bands, factors


def _factors(name: str, given: object, rows: int, width: int) -> Floats:
    values = _array(name, given, rows, width)
    inside = FACTOR_RANGE[0] <= values.min() and values.max() <= FACTOR_RANGE[1]
    _require(inside, f"{name} must have a perfect white at 1; divide percentages by 100")
    return values


def _array(name: str, given: object, rows: int | None, width: int) -> Floats:
    try:
        values = np.array(given, float)
    except (TypeError, ValueError) as cause:
        raise MeasurementError(f"{name} must be an array of numbers: {cause}") from cause
    if values.ndim == 1 and width == 1:
        values = values[:, None]
    fits = values.shape[1:] == (width,) and len(values) == (rows or len(values)) > 0
    _require(fits, f"{name} must be shaped ({rows or 'patches'}, {width}), not {values.shape}")
    for row, _ in np.argwhere(~np.isfinite(values))[:1]:
        raise MeasurementError(f"{name}[{row}] is not finite; correct it, or leave the patch out")
    return values


def _require(holds: object, message: str) -> None:
    if not holds:
        raise MeasurementError(message)
