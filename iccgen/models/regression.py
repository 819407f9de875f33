"""What every method gives the table builder."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from iccgen.arrays import Floats
from iccgen.lut.interpolation import mesh


class Regression(ABC):
    """A fit from device values to whichever Lab it was trained on."""

    held_out_lab: Floats  # (n, 3): each training patch as a fit without that patch predicts it

    @abstractmethod
    def predict(self, device: Floats) -> Floats:
        """Lab, shaped (m, 3), for device values shaped (m, channels)."""

    def predict_grid(self, axes: Sequence[Floats]) -> Floats:
        """Lab at every combination of the axes' values, shaped (*sizes, 3)."""
        return self.predict(mesh(axes)).reshape(*map(len, axes), 3)
