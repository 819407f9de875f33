"""LittleCMS between profiles' bytes, exactly, in floats."""

import imagecodecs
import numpy as np

from iccgen.arrays import Floats
from iccgen.errors import ProfileError
from iccgen.settings import Intent, intent_number

LAB: bytes = imagecodecs.cms_profile("lab4")
SRGB: bytes = imagecodecs.cms_profile("srgb")

CHANNELS = {"GRAY": 1, "RGB": 3, "Lab": 3, "CMYK": 4}

_HEADER_SIZE = 128
_FLAGS = imagecodecs.CMS.FLAGS


def space_of(profile: bytes) -> str:
    """The profile's colour space, a key of `CHANNELS`."""
    if len(profile) <= _HEADER_SIZE or profile[36:40] != b"acsp":
        raise ProfileError("not an ICC profile")
    if profile[12:16] in (b"link", b"nmcl"):
        raise ProfileError("a device link or a list of named colours, not a device's profile")
    space = profile[16:20].decode("latin-1").strip()
    if space not in CHANNELS:
        raise ProfileError(f"the profile's colour space is {space}, not grey, RGB, CMYK or Lab")
    return space


def convert(
    values: Floats,
    source: bytes,
    target: bytes,
    intent: Intent = "relative",
    *,
    black_point_compensation: bool = False,
) -> Floats:
    """Convert colours shaped (..., channels). Device values are 0 to 1, and Lab is Lab.

    There is no optimiser and no fix-up of white, so this is what the profiles really say.
    LittleCMS compensates v4's perceptual and saturation intents whether it is asked to or not.
    A matrix profile such as sRGB gives values outside 0 to 1 for colours that it cannot hold.
    """
    number, space, target_space = intent_number(intent), space_of(source), space_of(target)
    if np.shape(values)[-1:] != (CHANNELS[space],):
        raise ProfileError(f"a {space} profile takes {CHANNELS[space]} values for each colour")
    shape = (*np.shape(values)[:-1], CHANNELS[target_space])
    if np.size(values) == 0:
        return np.empty(shape)
    row = np.ascontiguousarray(values, float).reshape(1, -1, CHANNELS[space]) * _scale(space)
    flags = _FLAGS.NOOPTIMIZE | _FLAGS.NOCACHE
    try:
        result = imagecodecs.cms_transform(
            row[..., 0] if space == "GRAY" else row,
            source,
            target,
            colorspace=space.lower(),
            outcolorspace=target_space.lower(),
            outdtype="f8",
            intent=number,
            flags=flags | _FLAGS.BLACKPOINTCOMPENSATION * black_point_compensation,
        )
    except imagecodecs.CmsError as cause:
        raise ProfileError(
            f"LittleCMS cannot convert {space} to {target_space} with the {intent} intent: "
            "a profile is damaged, or has no table for that direction"
        ) from cause
    return result.reshape(shape) / _scale(target_space)


def to_lab(
    device: Floats,
    profile: bytes,
    intent: Intent = "relative",
    *,
    black_point_compensation: bool = False,
) -> Floats:
    return convert(device, profile, LAB, intent, black_point_compensation=black_point_compensation)


def from_lab(
    lab: Floats,
    profile: bytes,
    intent: Intent = "relative",
    *,
    black_point_compensation: bool = False,
) -> Floats:
    return convert(lab, LAB, profile, intent, black_point_compensation=black_point_compensation)


def _scale(space: str) -> float:
    return 100.0 if space == "CMYK" else 1.0  # LittleCMS's float CMYK is in percent
