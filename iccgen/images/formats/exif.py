"""EXIF blocks. They are carried as bytes, since makers' notes break when they are moved."""

import io
import re

from iccgen.color.rgb import RGB_SPACES
from iccgen.images.formats.directories import (
    EXIF,
    INTEROPERABILITY,
    Directory,
    DirectoryReader,
    Tag,
    pack,
)
from iccgen.images.profiles import rgb_profile

PREFIX = b"Exif\0\0"
X_RESOLUTION, Y_RESOLUTION, RESOLUTION_UNIT = 282, 283, 296

_COLOR_SPACE, _INTEROPERABILITY_INDEX = 0xA001, 1
_UNITS_IN_AN_INCH = {2: 1.0, 3: 2.54}
# The start of the entry for ColorSpace, one SHORT, in each byte order.
_COLOR_SPACE_ENTRY = re.compile(b"(\x01\xa0\x03\0\x01\0\0\0|\xa0\x01\0\x03\0\0\0\x01)..", re.DOTALL)
_ADOBE_RGB_ENTRY = re.compile(b"(\x01\0\x02\0\x04\0\0\0|\0\x01\0\x02\0\0\0\x04)R03")


def parse(block: bytes) -> Directory:
    """The tags that can be read, without the thumbnail."""
    try:
        return DirectoryReader(io.BytesIO(block)).first()
    except EOFError:
        return {}


def build(directory: Directory) -> bytes:
    return b"II*\0\x08\0\0\0" + pack(directory, 8) if directory else b""


def uncalibrated(block: bytes) -> bytes:
    """The block with its colour space unnamed, so that readers look for the profile."""
    block = _ADOBE_RGB_ENTRY.sub(lambda entry: entry[1] + bytes(3), block)
    return _COLOR_SPACE_ENTRY.sub(lambda entry: entry[1] + b"\xff\xff", block)


def declared_profile(block: bytes) -> bytes | None:
    """Cameras embed no profile. Set to Adobe RGB, they write "R03" here instead (DCF 2.0)."""
    photo = _child(parse(block), EXIF)
    index = _child(photo, INTEROPERABILITY).get(_INTEROPERABILITY_INDEX)
    is_option_file = isinstance(index, Tag) and index.data.startswith(b"R03")
    space = _number(photo, _COLOR_SPACE, 0)
    if space == 2 or (is_option_file and space != 1):  # 1 is sRGB, and a few cameras write 2
        return rgb_profile(RGB_SPACES["adobe-rgb"])
    return None


def dpi_of(directory: Directory) -> tuple[float, float] | None:
    scale = _UNITS_IN_AN_INCH.get(int(_number(directory, RESOLUTION_UNIT, 2)), 0)
    x, y = (_number(directory, code, 0) * scale for code in (X_RESOLUTION, Y_RESOLUTION))
    return (x, y) if x and y else None


def _child(directory: Directory, code: int) -> Directory:
    child = directory.get(code)
    return child if isinstance(child, dict) else {}


def _number(directory: Directory, code: int, default: float) -> float:
    tag = directory.get(code)
    return tag.number if isinstance(tag, Tag) else default
