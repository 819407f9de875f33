"""CIEDE2000 (CIE 142-2001), as a difference and as a local metric."""

import numpy as np

from iccgen.arrays import Floats
from iccgen.color.lab import chroma, hue


def delta_e(first_lab: Floats, second_lab: Floats) -> Floats:
    """The CIEDE2000 difference between colours, shaped (...)."""
    stretch = _a_stretch((chroma(first_lab) + chroma(second_lab)) / 2)
    first, second = first_lab * stretch, second_lab * stretch
    first_chroma, second_chroma = chroma(first), chroma(second)
    turn = (hue(second) - hue(first) + np.pi) % (2 * np.pi) - np.pi
    scale_l, scale_c, scale_h, rotation = _tolerances(
        (first[..., 0] + second[..., 0]) / 2,
        (first_chroma + second_chroma) / 2,
        (hue(first) + turn / 2) % (2 * np.pi),
    )
    light = (second[..., 0] - first[..., 0]) / scale_l
    radial = (second_chroma - first_chroma) / scale_c
    around = 2 * np.sqrt(first_chroma * second_chroma) * np.sin(turn / 2) / scale_h
    return np.sqrt(light**2 + radial**2 + around**2 + rotation * radial * around)


def local_metric(lab: Floats) -> Floats:
    """Matrices W, shaped (..., 3, 3), with |W step| = delta_e(lab, lab + step) for small steps."""
    stretch = _a_stretch(chroma(lab))
    stretched = lab * stretch
    angle = hue(stretched)
    scale_l, scale_c, scale_h, rotation = _tolerances(lab[..., 0], chroma(stretched), angle)
    cos, sin, zero = np.cos(angle), np.sin(angle), np.zeros_like(angle)
    light = np.stack([1 / scale_l, zero, zero], -1)
    radial = np.stack([zero, cos / scale_c, sin / scale_c], -1)
    around = np.stack([zero, -sin / scale_h, cos / scale_h], -1)
    half = rotation[..., None] / 2
    rows = [light, radial + half * around, np.sqrt(1 - half**2) * around]
    return np.stack(rows, -2) * stretch[..., None, :]


def _vividness(chromas: Floats) -> Floats:
    power = chromas**7
    return np.sqrt(power / (power + 25.0**7))


def _a_stretch(chromas: Floats) -> Floats:
    ones = np.ones_like(chromas)
    return np.stack([ones, 1.5 - _vividness(chromas) / 2, ones], -1)


def _tolerances(
    lightness: Floats, chromas: Floats, angle: Floats
) -> tuple[Floats, Floats, Floats, Floats]:
    """The standard's S_L, S_C, S_H and R_T."""
    degree = np.pi / 180
    off_middle = (lightness - 50) ** 2
    ripple = (
        1
        - 0.17 * np.cos(angle - 30 * degree)
        + 0.24 * np.cos(2 * angle)
        + 0.32 * np.cos(3 * angle + 6 * degree)
        - 0.20 * np.cos(4 * angle - 63 * degree)
    )
    blue_tilt = 60 * degree * np.exp(-(((angle / degree - 275) / 25) ** 2))
    return (
        1 + 0.015 * off_middle / np.sqrt(20 + off_middle),
        1 + 0.045 * chromas,
        1 + 0.015 * chromas * ripple,
        -2 * _vividness(chromas) * np.sin(blue_tilt),
    )
