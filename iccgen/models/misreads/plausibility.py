"""Refusing colours that do not belong to their device values."""

import numpy as np

from iccgen.arrays import Floats
from iccgen.device import DeviceSpace
from iccgen.errors import MeasurementError
from iccgen.models.rbf import RbfModel

_MOST_NOISE = 4.0


def check_channels(space: DeviceSpace, device: Floats, lab: Floats) -> None:
    design = np.column_stack([np.ones(len(device)), space.ink(device)])
    effects = np.linalg.lstsq(design, lab)[0][1:]
    if effects[:, 0].sum() > 20:
        raise MeasurementError("More ink prints lighter: the device values seem to be inverted.")


def check_fit(model: RbfModel) -> None:
    if model.noise_variance > _MOST_NOISE**2:
        raise MeasurementError("The colours do not belong to the device values.")
