"""Black point compensation: scale XYZ about white, so that one black meets the other."""

import numpy as np

from iccgen.arrays import Floats
from iccgen.color.lab import (
    PERCEPTUAL_BLACK_XYZ,
    lab_to_xyz,
    lift_black,
    lower_black,
)
from iccgen.icc import Profile, device_space, from_lab, to_lab
from iccgen.icc.header import PCS_SPACES
from iccgen.settings import Intent

_LIGHTEST_BLACK = 50  # L*; a profile that claims a lighter black is not believed


def compensate(
    lab: Floats, source: Profile, destination: Profile, intent: Intent, wanted: bool
) -> Floats:
    """Unless it is wanted, only v4's perceptual black is matched to v2's, or v2's to v4's."""
    if intent == "absolute":
        return lab
    start, end = _nominal_black(source, intent), _nominal_black(destination, intent)
    if wanted:
        start = start if start.any() else _darkest(source, intent)
        if intent == "relative" or "B2A0" not in destination.tags:
            end = _darkest(destination, "relative")
    return lift_black(lower_black(lab, start), end)


def _nominal_black(profile: Profile, intent: Intent) -> Floats:
    """Where the intent's tables put black, or zero if the version leaves that open."""
    if profile.version < 4 or intent == "relative" or "A2B0" not in profile.tags:
        return np.zeros(3)
    # LittleCMS takes a grey profile's black from its ink, so its tables may start there.
    return _darkest(profile, intent) if profile.channels == 1 else PERCEPTUAL_BLACK_XYZ


def _darkest(profile: Profile, intent: Intent) -> Floats:
    """The XYZ of the grey that is as dark as the device's black."""
    space = device_space(profile)
    if space.name in PCS_SPACES:
        return np.zeros(3)
    device = space.ink(np.ones(space.size))
    if intent == "relative" and not space.additive and "B2A0" in profile.tags:
        device = from_lab(profile, np.zeros(3), "perceptual")  # within the press's ink limit
    lightness = np.clip(to_lab(profile, device, intent)[0], 0, _LIGHTEST_BLACK)
    return lab_to_xyz(np.array([lightness, 0, 0]))
