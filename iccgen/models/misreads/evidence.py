"""How far each reading is from what the other patches predict, and how far it might fairly be."""

from dataclasses import dataclass

import numpy as np

from iccgen.arrays import Floats, Indices, Mask
from iccgen.color.difference import delta_e
from iccgen.models.rbf import RbfModel

_SUSPECT = 6.0  # times the error that is usual for such a patch
_LEAST_ERROR = 2.5  # ΔE00
_CORNER_ERROR = 12.0  # ΔE00


@dataclass(frozen=True, eq=False)
class Evidence:
    lab: Floats
    expected_lab: Floats
    errors: Floats
    usual_errors: Floats
    suspect: Mask


def weigh(model: RbfModel, kept: Mask, device: Floats, lab: Floats, sheets: Indices) -> Evidence:
    expected, variance = np.empty_like(lab), np.empty(len(lab))
    expected[kept], variance[kept] = model.held_out_lab, model.held_out_variance
    expected[~kept] = model.predict(device[~kept]) + model.drift(device[~kept], sheets[~kept])
    variance[~kept] = model.variance(device[~kept])
    errors, spread = delta_e(lab, expected), np.sqrt(variance + model.noise_variance)
    usual = spread * max(np.median(errors / spread), 0.1)
    corner = (np.minimum(device, 1 - device) < 0.02).all(1)
    suspect = (errors > _SUSPECT * usual) & (errors > np.where(corner, _CORNER_ERROR, _LEAST_ERROR))
    return Evidence(lab, expected, errors, usual, suspect)
