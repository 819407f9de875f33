"""The 128 bytes that start a profile (ICC.1, 7.2)."""

import hashlib
from dataclasses import asdict, dataclass, fields
from datetime import UTC, datetime

from construct import Bytes, ExprAdapter, Int8ub, Int16ub, Int32ub, Int64ub, Struct

from iccgen.errors import ProfileError
from iccgen.icc.binary import Fixed, parse

HEADER_SIZE = 128
ID_BYTES = slice(84, 100)
PCS_WHITE = (0xF6D6 / 65536, 1.0, 0xD32D / 65536)
PCS_SPACES = ("Lab", "XYZ")

CLASSES = {
    "scnr": "input",
    "mntr": "display",
    "prtr": "output",
    "link": "device link",
    "spac": "colour space",
    "abst": "abstract",
    "nmcl": "named colour",
}
CHANNELS = {
    "GRAY": 1,
    **dict.fromkeys(("XYZ", "Lab", "Luv", "YCbr", "Yxy", "RGB", "HSV", "HLS", "CMY"), 3),
    "CMYK": 4,
    **{f"{count:X}CLR": count for count in range(2, 16)},
}

_Name = ExprAdapter(
    Bytes(4),
    lambda raw, _: raw.decode("latin-1").rstrip(" \0"),
    lambda text, _: text.ljust(4).encode("latin-1") if text else bytes(4),
)
_Version = ExprAdapter(
    Int8ub[4],
    lambda raw, _: (raw[0], raw[1] >> 4, raw[1] & 15),
    lambda version, _: [version[0], version[1] << 4 | version[2], 0, 0],
)
_LAYOUT = Struct(
    "size" / Int32ub,
    "cmm" / _Name,
    "version" / _Version,
    "device_class" / _Name,
    "space" / _Name,
    "pcs" / _Name,
    "date" / Int16ub[6],
    "magic" / Bytes(4),
    "platform" / _Name,
    "flags" / Int32ub,
    "maker" / _Name,
    "model" / _Name,
    "attributes" / Int64ub,
    "intent" / Int32ub,
    "illuminant" / Fixed[3],
    "creator" / _Name,
    "id" / Bytes(16),
    "reserved" / Bytes(28),
)


@dataclass(frozen=True, kw_only=True)
class Header:
    """Signatures have no trailing spaces, and are empty where the file holds zero."""

    version: tuple[int, int, int]
    device_class: str  # a key of CLASSES
    space: str  # a key of CHANNELS
    pcs: str  # in a device link, the output space
    date: tuple[int, ...]  # year to second, in UTC
    intent: int = 0
    cmm: str = ""
    platform: str = ""
    flags: int = 0
    maker: str = ""
    model: str = ""
    attributes: int = 0
    illuminant: tuple[float, ...] = PCS_WHITE
    creator: str = ""
    reserved: bytes = bytes(28)
    size: int = 0  # as read; writing a profile works out this and the ID afresh
    id: bytes = bytes(16)

    @classmethod
    def from_bytes(cls, data: bytes) -> "Header":
        if data[36:40] != b"acsp":
            raise ProfileError("not an ICC profile: it lacks the signature 'acsp' at byte 36")
        if len(data) < HEADER_SIZE + 4:
            raise ProfileError(f"the profile is cut short: it has only {len(data)} bytes")
        raw = parse(_LAYOUT, data)
        raw.date, raw.illuminant = tuple(raw.date), tuple(raw.illuminant)
        return cls(**{field.name: raw[field.name] for field in fields(cls)})

    def to_bytes(self) -> bytes:
        return _LAYOUT.build({**asdict(self), "magic": b"acsp"})

    @property
    def created(self) -> datetime | None:
        """None if the date is not a real one."""
        year, month, day, hour, minute, second = self.date
        try:
            return datetime(year, month, day, hour, minute, second, tzinfo=UTC)
        except ValueError:
            return None


def channel_count(space: str) -> int:
    if space not in CHANNELS:
        raise ProfileError(f"the colour space {space!r} is not one that ICC defines")
    return CHANNELS[space]


def profile_id(data: bytes) -> bytes:
    """The MD5 of the profile with its flags, intent and ID zeroed."""
    head = data[:44] + bytes(4) + data[48:64] + bytes(4) + data[68:84] + bytes(16)
    digest = hashlib.md5(head, usedforsecurity=False)
    digest.update(memoryview(data)[ID_BYTES.stop :])
    return digest.digest()
