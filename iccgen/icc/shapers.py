"""Profiles without tables: three curves and a matrix, or one grey curve (ICC.1, annex F)."""

import numpy as np

from iccgen.arrays import Floats
from iccgen.color.lab import D50, lab_to_xyz, xyz_to_lab
from iccgen.errors import ProfileError
from iccgen.icc.profile import Profile
from iccgen.icc.stages import Curve, Curves

RGB_CURVE_TAGS = ("rTRC", "gTRC", "bTRC")
RGB_MATRIX_TAGS = ("rXYZ", "gXYZ", "bXYZ")

_BISECTIONS = 22  # well past 16 bits


def has_shaper(profile: Profile) -> bool:
    needed = {"GRAY": ("kTRC",), "RGB": RGB_CURVE_TAGS + RGB_MATRIX_TAGS}.get(profile.header.space)
    return needed is not None and all(tag in profile.tags for tag in needed)


def shaper_to_lab(profile: Profile, device: Floats) -> Floats:
    linear = _curves(profile)(device)
    if profile.header.space == "RGB":
        return xyz_to_lab(linear @ _matrix(profile).T)
    return linear * [100, 0, 0] if profile.header.pcs == "Lab" else xyz_to_lab(linear * D50)


def shaper_from_lab(profile: Profile, lab: Floats) -> Floats:
    if profile.header.space == "RGB":
        try:
            linear = lab_to_xyz(lab) @ np.linalg.inv(_matrix(profile)).T
        except np.linalg.LinAlgError as cause:
            raise ProfileError("the profile's three primaries do not span a gamut") from cause
    else:
        linear = lab[:, :1] / 100 if profile.header.pcs == "Lab" else lab_to_xyz(lab)[:, 1:2]
    return _invert(_curves(profile), linear)


def _curves(profile: Profile) -> Curves:
    tags = RGB_CURVE_TAGS if profile.header.space == "RGB" else ("kTRC",)
    return Curves(tuple(profile.decode(tag, Curve) for tag in tags))


def _matrix(profile: Profile) -> Floats:
    return np.stack([profile.numbers(tag) for tag in RGB_MATRIX_TAGS], 1)


def _invert(curves: Curves, wanted: Floats) -> Floats:
    """Bisect, which serves rising and falling curves of every type, and clips at their ends."""
    start, end = curves(np.repeat([[0.0], [1.0]], wanted.shape[1], 1))
    direction = np.where(end >= start, 1, -1)
    found = np.full(wanted.shape, 0.5)
    for halving in range(_BISECTIONS):
        found += direction * np.where(curves(found) < wanted, 1, -1) * 0.25 / 2**halving
    return found.round(6)  # so that the ends are exact
