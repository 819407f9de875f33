"""XYZType and s15Fixed16ArrayType: both are plain rows of fixed-point numbers."""

import numpy as np

from iccgen.arrays import Floats
from iccgen.icc.binary import FIXED_ONE, Fixed, tagged


def read(tag: bytes) -> Floats:
    return np.frombuffer(tag, ">i4", len(tag) // 4)[2:] / FIXED_ONE


def write(kind: str, values: Floats) -> bytes:
    return tagged(kind, Fixed[values.size].build(values.ravel().tolist()))
