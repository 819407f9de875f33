"""What a profile does to colours, read straight from its tables.

Device values are 0 to 1, and arrays are shaped (..., channels). There is no black point
compensation, so a v4 perceptual table shows its own black of L* 3.1.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from iccgen.arrays import Floats, Mask
from iccgen.color.lab import lab_to_xyz, to_absolute, to_relative, xyz_to_lab
from iccgen.errors import ProfileError, SettingsError
from iccgen.files import ProfileLike
from iccgen.icc.header import CLASSES, PCS_SPACES, channel_count
from iccgen.icc.profile import Profile, read_profile
from iccgen.icc.shapers import has_shaper, shaper_from_lab, shaper_to_lab
from iccgen.icc.spaces import media_white
from iccgen.icc.stages import LEGACY_LAB_SCALE, Grid, Pipeline
from iccgen.lut import decode_lab, encode_lab
from iccgen.settings import Intent, intent_number

LINK_CLASSES = ("link", "abst")
XYZ_FULL_SCALE = 65535 / 32768

_GAMUT_THRESHOLD = 0.5 / 65535  # anything that would not round to zero
_RANGE_SLACK = 0.005  # for rounding, and for the top of mft2's Lab encoding


def to_lab(profile: ProfileLike, device: ArrayLike, intent: Intent = "relative") -> Floats:
    """The D50 Lab of device values. It is media-relative in every intent but the absolute."""
    profile = _device_profile(profile)
    space, pcs = profile.header.space, profile.header.pcs
    tag = _table_tag(profile, "A2B", intent)

    def convert(rows: Floats) -> Floats:
        if tag is None:
            return shaper_to_lab(profile, rows)
        return decode_pcs(_run(profile, tag, rows, space, pcs), pcs)

    lab = _by_rows(convert, _in_range(device), space)
    return to_absolute(lab, media_white(profile)) if intent == "absolute" else lab


def from_lab(profile: ProfileLike, lab: ArrayLike, intent: Intent = "relative") -> Floats:
    """The device values that the profile gives for D50 Lab colours."""
    profile = _device_profile(profile)
    space, pcs = profile.header.space, profile.header.pcs
    tag = _table_tag(profile, "B2A", intent)

    def convert(rows: Floats) -> Floats:
        rows = to_relative(rows, media_white(profile)) if intent == "absolute" else rows
        if tag is None:
            return shaper_from_lab(profile, rows)
        return _run(profile, tag, encode_pcs(rows, pcs), pcs, space)

    return _by_rows(convert, lab, "Lab")


def out_of_gamut(profile: ProfileLike, lab: ArrayLike) -> Mask:
    """Which media-relative colours the profile's 'gamt' tag calls unprintable."""
    profile = _device_profile(profile)
    pcs = profile.header.pcs
    marks = _by_rows(
        lambda rows: _run(profile, "gamt", encode_pcs(rows, pcs), pcs, "GRAY"), lab, "Lab"
    )
    return marks[..., 0] > _GAMUT_THRESHOLD


def apply_link(link: ProfileLike, device: ArrayLike) -> Floats:
    """Pass device values through a device link or an abstract profile."""
    profile = read_profile(link)
    header = profile.header
    if header.device_class not in LINK_CLASSES:
        raise ProfileError("the profile is not a device link")
    spaces = header.space, header.pcs
    return _by_rows(lambda rows: _run(profile, "A2B0", rows, *spaces), _in_range(device), spaces[0])


def encode_pcs(lab: Floats, pcs: str) -> Floats:
    """Lab as a table over Lab or XYZ takes it, from 0 to 1."""
    return encode_lab(lab) if pcs == "Lab" else lab_to_xyz(lab) / XYZ_FULL_SCALE


def decode_pcs(values: Floats, pcs: str) -> Floats:
    return decode_lab(values) if pcs == "Lab" else xyz_to_lab(values * XYZ_FULL_SCALE)


def _device_profile(source: ProfileLike) -> Profile:
    profile = read_profile(source)
    header = profile.header
    if header.device_class in (*LINK_CLASSES, "nmcl"):
        kind = CLASSES[header.device_class]
        raise ProfileError(f"the profile's class is {kind}, so it describes no device")
    if header.pcs not in PCS_SPACES:
        raise ProfileError(f"the profile's connection space is {header.pcs!r}, not Lab or XYZ")
    return profile


def _table_tag(profile: Profile, direction: str, intent: Intent) -> str | None:
    """The intent's own table, or else the perceptual one, or else None for curves and a matrix."""
    number = intent_number("relative" if intent == "absolute" else intent)
    for tag in (f"{direction}{number}", f"{direction}0"):
        if tag in profile.tags:
            return tag
    if has_shaper(profile):
        return None
    way = "from device values to Lab" if direction == "A2B" else "from Lab to device values"
    raise ProfileError(f"the profile has no table {way} ({direction}{number})")


def _run(profile: Profile, tag: str, rows: Floats, source: str, target: str) -> Floats:
    """Run a table between two spaces. Lab goes in and comes out in v4's encoding."""
    table = profile.decode(tag, Pipeline)
    if (table.inputs, table.outputs) != (channel_count(source), channel_count(target)):
        raise ProfileError(
            f"tag {tag!r} has {table.inputs} inputs and {table.outputs} outputs, where the "
            f"header calls for {channel_count(source)} and {channel_count(target)}"
        )
    legacy = LEGACY_LAB_SCALE if table.kind == "mft2" else 1
    if source == "Lab":
        rows = rows * legacy
        stages = (replace(s, multilinear=True) if isinstance(s, Grid) else s for s in table.stages)
        table = replace(table, stages=tuple(stages))
    return table(rows).clip(0, 1) / (legacy if target == "Lab" else 1)


def _in_range(device: ArrayLike) -> Floats:
    values = np.asarray(device, float)
    if (np.abs(values - 0.5) > 0.5 + _RANGE_SLACK).any():
        raise SettingsError("device values must be from 0 to 1; divide by 255, or percents by 100")
    return values


def _by_rows(convert: Callable[[Floats], Floats], colors: ArrayLike, space: str) -> Floats:
    values = np.asarray(colors, float)
    count = channel_count(space)
    if values.shape[-1:] != (count,):
        raise SettingsError(f"{space} takes {count} values a colour; the shape is {values.shape}")
    if not np.isfinite(values).all():
        raise SettingsError("colours must be finite numbers")
    result = convert(values.reshape(-1, count))
    return result.reshape(*values.shape[:-1], result.shape[-1])
