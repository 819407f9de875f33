"""colorantTableType: the name and colour of each ink."""

from construct import Bytes, Int32ub, Padding, Struct

from iccgen.errors import ProfileError
from iccgen.icc.binary import parse
from iccgen.icc.types.grid import MAX_CHANNELS

_COLORANT = Struct("name" / Bytes(32), Padding(6))


def read(tag: bytes) -> tuple[str, ...]:
    count = parse(Int32ub, tag, 8)
    if count > MAX_CHANNELS:
        raise ProfileError(f"it claims {count} colorants, and the limit is {MAX_CHANNELS}")
    rows = parse(_COLORANT[count], tag, 12)
    return tuple(row.name.partition(b"\0")[0].decode(errors="replace") for row in rows)
