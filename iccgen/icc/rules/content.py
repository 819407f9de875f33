"""Rules for what the tags hold (ICC.1, 9 and 10)."""

from collections.abc import Iterator

import numpy as np
from construct import Int32ub

from iccgen.arrays import Floats
from iccgen.errors import ProfileError
from iccgen.icc.binary import kind_of, parse
from iccgen.icc.header import CHANNELS
from iccgen.icc.profile import Profile
from iccgen.icc.rules.finding import Finding, error, warning
from iccgen.icc.rules.tables import check_curve, check_table
from iccgen.icc.rules.tag_types import allowed_types
from iccgen.icc.shapers import RGB_MATRIX_TAGS
from iccgen.icc.stages import Curve, Pipeline

_TEXT_TYPES = {"text", "desc", "mluc"}
_DESCRIPTION_OVERHEAD = 90  # the bytes of a 'desc' that holds no text
_BRIGHTEST_WHITE = 2  # brightened papers reach 1.1, and a white in percent is far above
_SINGULAR = 1e-6  # determinants of real primaries are above 0.01


def check_content(profile: Profile) -> Iterator[Finding]:
    for signature, tag in profile.tags.items():
        allowed = allowed_types(signature, profile.version)
        if not allowed:
            continue
        kind = kind_of(tag)
        if kind not in allowed:
            # LittleCMS reads a text of any type, and real profiles mix them up.
            harmless = {kind, *allowed} <= _TEXT_TYPES
            choices = " or ".join(map(repr, allowed))
            message = f"tag {signature!r} has type {kind!r}, and v{profile.version} needs {choices}"
            yield (warning if harmless else error)("tag-type", message)
            if not harmless:
                continue
        if any(tag[4:8]):
            yield warning("reserved", f"the reserved bytes of tag {signature!r} are not zero")
        try:
            yield from _check_value(profile, signature)
        except ProfileError as cause:
            unused = profile.header.device_class == "nmcl" and signature[:3] in ("A2B", "B2A")
            yield (warning if unused else error)("tag-data", str(cause))


def _check_value(profile: Profile, signature: str) -> Iterator[Finding]:
    value = profile.decode(signature, object)
    if isinstance(value, Pipeline):
        yield from check_table(profile, signature, value)
    elif isinstance(value, Curve):
        yield from check_curve(signature, value)
    elif isinstance(value, str):
        yield from _check_text(signature, profile.tags[signature], value)
    elif isinstance(value, np.ndarray):
        yield from _check_numbers(profile, signature)
    elif isinstance(value, tuple):
        space = profile.header.space if signature == "clrt" else profile.header.pcs
        if len(value) != CHANNELS.get(space, len(value)):
            yield error("colorants", f"tag {signature!r} lists {len(value)} colorants for {space}")


def _check_text(signature: str, tag: bytes, text: str) -> Iterator[Finding]:
    kind = kind_of(tag)
    if signature == "desc" and not text.strip():
        yield warning("text", "the description is empty, so menus will show no name")
    if kind == "text" and not (tag[8:].isascii() and b"\0" in tag[8:]):
        yield warning("text", f"tag {signature!r} is not 7-bit ASCII that ends in a zero")
    if kind == "desc" and len(tag) < _DESCRIPTION_OVERHEAD + parse(Int32ub, tag, 8):
        yield warning("text", f"tag {signature!r} lacks its Unicode and ScriptCode fields")


def _check_numbers(profile: Profile, signature: str) -> Iterator[Finding]:
    values = profile.numbers(signature, 9 if signature == "chad" else 3)
    if signature == "wtpt" and not np.all((values > 0) & (values < _BRIGHTEST_WHITE)):
        found = "{:.4f} {:.4f} {:.4f}".format(*values)
        yield error("white-point", f"the media white, XYZ {found}, is not a possible white")
    if signature == "chad" and _singular(values):
        yield error("matrix", "the adaptation matrix in tag 'chad' cannot be inverted")
    if signature == "rXYZ" and _primaries_are_flat(profile):
        yield error("matrix", "the three primaries do not span a gamut")


def _primaries_are_flat(profile: Profile) -> bool:
    try:
        return _singular(np.array([profile.numbers(tag) for tag in RGB_MATRIX_TAGS]))
    except ProfileError:  # another rule names the tag at fault
        return False


def _singular(values: Floats) -> bool:
    return bool(abs(np.linalg.det(values.reshape(3, 3))) < _SINGULAR)
