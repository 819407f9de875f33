"""A printer's colours, relative to its paper."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from iccgen.arrays import Floats
from iccgen.color.lab import to_relative, xyz_to_lab
from iccgen.device import DeviceSpace
from iccgen.lut.interpolation import mesh
from iccgen.models.regression import Regression

PAPER_REACH = 0.1  # in device values: about the distance from paper to its neighbours on a chart


@dataclass(frozen=True, eq=False)
class PrinterModel:
    """A fit to absolute Lab, eased at bare paper onto the paper's own colour."""

    space: DeviceSpace
    fit: Regression
    paper_xyz: Floats

    def predict(self, device: Floats) -> Floats:
        """Media-relative Lab for device values from 0 to 1, shaped (..., channels)."""
        return to_relative(self.predict_absolute(device), self.paper_xyz)

    def predict_absolute(self, device: Floats) -> Floats:
        """Lab as an instrument would measure it."""
        device = self.space.checked(device)
        rows = device.reshape(-1, self.space.size)
        return (self.fit.predict(rows) + self._easing(rows)).reshape(*device.shape[:-1], 3)

    def predict_grid(self, axes: Sequence[Floats]) -> Floats:
        """Media-relative Lab at every combination of the axes' values: (*sizes, 3)."""
        fitted = self.fit.predict_grid(axes)
        return to_relative(fitted + self._easing(mesh(axes)).reshape(fitted.shape), self.paper_xyz)

    @cached_property
    def _paper_miss(self) -> Floats:
        return xyz_to_lab(self.paper_xyz) - self.fit.predict(self.space.paper[None])[0]

    def _easing(self, device: Floats) -> Floats:
        distance = np.sqrt(np.einsum("nc,nc->n", *[device - self.space.paper] * 2))
        return np.outer(np.maximum(1 - distance / (2 * PAPER_REACH), 0) ** 2, self._paper_miss)
