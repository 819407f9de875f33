"""CIELAB and XYZ (CIE 15), and ICC's scalings to a paper and to a black."""

import numpy as np

from iccgen.arrays import Floats

D50 = np.array([0.9642, 1.0, 0.8249])  # ICC's rounding, not the CIE's
PERCEPTUAL_BLACK_XYZ = np.array([0.00336, 0.0034731, 0.00287])  # of v4; in v2 it is zero

_KNEE = 6 / 29
_LAB_FROM_ROOTS = np.array([[0, 500, 0], [116, -500, 200], [0, 0, -200]], float)
_ROOTS_FROM_LAB = np.linalg.inv(_LAB_FROM_ROOTS)
_OFFSET = np.array([16.0, 0, 0])


def xyz_to_lab(xyz: Floats) -> Floats:
    ratio = xyz / D50
    roots = np.where(ratio > _KNEE**3, np.cbrt(ratio), ratio / (3 * _KNEE**2) + 4 / 29)
    return roots @ _LAB_FROM_ROOTS - _OFFSET


def lab_to_xyz(lab: Floats) -> Floats:
    roots = (lab + _OFFSET) @ _ROOTS_FROM_LAB
    return D50 * np.where(roots > _KNEE, roots * roots * roots, 3 * _KNEE**2 * (roots - 4 / 29))


def to_relative(absolute_lab: Floats, paper_xyz: Floats) -> Floats:
    """Media-relative Lab: ICC scales X, Y and Z plainly, with no Bradford adaptation."""
    return xyz_to_lab(lab_to_xyz(absolute_lab) * (D50 / paper_xyz))


def to_absolute(relative_lab: Floats, paper_xyz: Floats) -> Floats:
    return xyz_to_lab(lab_to_xyz(relative_lab) * (paper_xyz / D50))


def lift_black(lab: Floats, black_xyz: Floats) -> Floats:
    """Scale XYZ about white, so that L* 0 moves to the given black."""
    return xyz_to_lab(black_xyz + lab_to_xyz(lab) * (1 - black_xyz / D50))


def lower_black(lab: Floats, black_xyz: Floats) -> Floats:
    """The inverse of `lift_black`: the given black moves to L* 0."""
    return xyz_to_lab((lab_to_xyz(lab) - black_xyz) / (1 - black_xyz / D50))


def chroma(lab: Floats) -> Floats:
    return np.sqrt(lab[..., 1] ** 2 + lab[..., 2] ** 2)


def hue(lab: Floats) -> Floats:
    """The hue angle in radians, from 0 to 2π."""
    return np.arctan2(lab[..., 2], lab[..., 1]) % (2 * np.pi)


def with_lightness(lab: Floats, lightness: Floats) -> Floats:
    """A copy of colours shaped (n, 3), with other lightnesses."""
    result = lab.copy(order="F")
    result[:, 0] = lightness
    return result
