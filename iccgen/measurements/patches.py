"""Measured patches, whatever file they came from."""

from dataclasses import dataclass, field
from pathlib import Path

from iccgen.arrays import Floats, Indices
from iccgen.color.lab import xyz_to_lab
from iccgen.device import DeviceSpace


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
