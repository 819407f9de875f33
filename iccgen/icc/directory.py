"""The tag table, which says where each tag's data lies (ICC.1, 7.3)."""

from collections.abc import Mapping
from typing import NamedTuple

from construct import Int32ub, Struct

from iccgen.errors import ProfileError
from iccgen.icc.binary import Signature, aligned, padded, parse
from iccgen.icc.header import HEADER_SIZE

MAX_TAGS = 1000  # LittleCMS stops at 100
MAX_OVERLAP = 4  # times the file's size that its tags may add up to, which bounds memory

_ENTRY = Struct("signature" / Signature, "offset" / Int32ub, "size" / Int32ub)


class Entry(NamedTuple):
    signature: str
    offset: int
    size: int

    @property
    def end(self) -> int:
        return self.offset + self.size


def table_end(count: int) -> int:
    return HEADER_SIZE + 4 + count * _ENTRY.sizeof()


def read_entries(data: bytes) -> list[Entry]:
    count = parse(Int32ub, data, HEADER_SIZE)
    if count > MAX_TAGS:
        raise ProfileError(f"the profile claims {count} tags, and the limit is {MAX_TAGS}")
    if table_end(count) > len(data):
        raise ProfileError(f"the profile is cut short inside its table of {count} tags")
    rows = parse(_ENTRY[count], data, table_end(0))
    return [Entry(row.signature, row.offset, row.size) for row in rows]


def read_tags(data: bytes, entries: list[Entry]) -> dict[str, bytes]:
    """Each tag's bytes. Of two tags with one signature the first counts, as in LittleCMS."""
    for entry in entries:
        if entry.end > len(data):
            raise ProfileError(
                f"the profile is cut short or damaged: tag {entry.signature!r} ends at byte "
                f"{entry.end}, and there are only {len(data)}"
            )
    spans = {(entry.offset, entry.end) for entry in entries}
    if sum(end - start for start, end in spans) > MAX_OVERLAP * len(data):
        raise ProfileError("the profile is damaged: its tags overlap many times over")
    blocks = {(start, end): data[start:end] for start, end in spans}
    tags: dict[str, bytes] = {}
    for entry in entries:
        tags.setdefault(entry.signature, blocks[entry.offset, entry.end])
    return tags


def write_tags(tags: Mapping[str, bytes]) -> bytes:
    """All that follows the header. Tags with equal bytes share them."""
    offsets = {}
    position = table_end(len(tags))
    for block in dict.fromkeys(tags.values()):
        offsets[block] = position
        position += aligned(len(block))
    rows = [
        _ENTRY.build({"signature": signature, "offset": offsets[block], "size": len(block)})
        for signature, block in tags.items()
    ]
    return b"".join([Int32ub.build(len(tags)), *rows, *map(padded, offsets)])
