"""Measured patches, whatever file they came from."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from iccgen.arrays import Floats, Indices
from iccgen.color.lab import xyz_to_lab
from iccgen.device import GRAY, RGB, SPACES, DeviceSpace
from iccgen.measurements.validation import checked_array, checked_colors, require

DECIMALS = 9  # far below any instrument's noise; the text in a profile then holds every digit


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
            require(str(space).lower() in SPACES, f"space must be rgb, cmyk or gray, not {space!r}")
            space = SPACES[space.lower()]
        values = checked_array("device", device, None, space.size)
        require(
            np.abs(values - 0.5).max() <= 0.5 + 1e-6,
            f"device values run from 0 to 1, and these from {values.min():g} to {values.max():g}; "
            "divide 8-bit values by 255, and percentages by 100",
        )
        count = len(values)
        colors, bands, factors = checked_colors(count, lab, xyz, spectra, wavelengths)
        names = tuple(map(str, range(1, count + 1) if ids is None else ids))
        places = ("",) * count if places is None else tuple(map(str, places))
        require(len(names) == len(places) == count, f"ids and places need {count} entries each")
        prints = (
            np.zeros(count) if sheets is None else checked_array("sheets", sheets, count, 1)[:, 0]
        )
        require(condition in (None, "M0", "M1", "M2", "M3"), "condition must be M0, M1, M2 or M3")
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
