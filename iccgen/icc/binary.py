"""The number formats that all parts of a profile share, and reads that check sizes first."""

from typing import Any

import numpy as np
from construct import Bytes, ConstructError, ExprAdapter, Int32sb

from iccgen.arrays import Floats, Indices
from iccgen.errors import ProfileError

FIXED_ONE = 65536  # s15Fixed16Number

Signature = ExprAdapter(
    Bytes(4), lambda raw, _: raw.decode("latin-1"), lambda text, _: text.encode("latin-1")
)
Fixed = ExprAdapter(
    Int32sb, lambda code, _: code / FIXED_ONE, lambda value, _: round(value * FIXED_ONE)
)


def take(data: bytes, offset: int, size: int) -> memoryview:
    if offset + size > len(data):
        raise ProfileError("its content runs past its end")
    return memoryview(data)[offset : offset + size]


def parse(layout: Any, data: bytes, offset: int = 0) -> Any:
    """Parse a construct layout of fixed size."""
    try:
        return layout.parse(take(data, offset, layout.sizeof()))
    except ConstructError as cause:
        raise ProfileError("its content is malformed") from cause


def codes(data: bytes, offset: int, count: int, width: int = 2) -> Indices:
    """A view of `count` unsigned integers of `width` bytes."""
    return np.frombuffer(take(data, offset, count * width), f">u{width}")


def full_scale(values: Indices) -> int:
    """The code that stands for 1."""
    return 256**values.itemsize - 1


def quantise(values: Floats) -> bytes:
    """Values from 0 to 1 as 16-bit codes."""
    if not np.isfinite(values).all():
        raise ProfileError("a table holds values that are not numbers, so it cannot be written")
    return np.rint(np.clip(values, 0, 1, dtype=float) * 65535).astype(">u2").tobytes()


def aligned(size: int) -> int:
    return size + -size % 4


def padded(data: bytes) -> bytes:
    return data.ljust(aligned(len(data)), b"\0")


def tagged(kind: str, body: bytes) -> bytes:
    """Every tag starts with its type's signature and four reserved bytes."""
    return kind.encode() + bytes(4) + body


def kind_of(tag: bytes) -> str:
    return tag[:4].decode("latin-1")
