"""A conversion sampled on a grid, and interpolated by simplex as LittleCMS would.

LittleCMS's binding samples its grid anew at every call, which takes as long as three million
pixels. This one serves every band, thread and image. It works on whole columns of integers, two
channels to a machine word, and so is no slower for each pixel.
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from iccgen.arrays import Floats, Indices
from iccgen.images.raster import Pixels, copy_channels, from_unit, spans
from iccgen.parallel import on_all_cores

_CELL_BITS = {3: 10, 4: 11}  # of 16, by channels: 65 or 33 points; fewer triple the error
_NODES_AT_ONCE = 35_000  # an eighth of an RGB grid
_EVEN_CHANNELS = np.uint64(0x0000_FFFF_0000_FFFF)


def node_count(channels: int) -> int:
    return _points(channels) ** channels


@dataclass(frozen=True, eq=False)
class Grid:
    nodes: Pixels  # one word for each, of up to four 16-bit channels

    @classmethod
    def sampling(cls, convert: Callable[[Floats], Floats], channels: int) -> "Grid":
        points = _points(channels)

        def sample(span: slice) -> Pixels:
            places = np.unravel_index(np.arange(span.start, span.stop), (points,) * channels)
            values = from_unit(convert(np.column_stack(places) / (points - 1)), "<u2")
            return np.pad(values, [(0, 0), (0, 4 - values.shape[1])]).view("<u8")[:, 0]

        return cls(
            np.concatenate(list(on_all_cores(sample, spans(node_count(channels), _NODES_AT_ONCE))))
        )

    def __call__(self, pixels: Pixels, out: Pixels) -> None:
        """Fill `out` with the converted pixels. Both are (n, channels), of 8 or 16 bits."""
        for span in spans(len(pixels)):
            columns = pixels[span].T.astype(np.uint16, order="C")
            if pixels.dtype == np.uint8:
                columns *= 257
            values = self._interpolate(columns).view("<u2").reshape(-1, 4)
            if out.dtype == np.uint8:
                values = (np.minimum(values, 65535 - 128) + 128) // 257
            copy_channels(values, out[span])

    def _interpolate(self, columns: Pixels) -> Pixels:
        """A word for each pixel. Every step is in place, since new arrays take longer."""
        bits = _CELL_BITS[len(columns)]
        index, steps = _walk(columns)
        even, odd, part = np.empty((3, len(index)), np.uint64)
        even[:] = odd[:] = 2 ** (bits - 1) * (2**32 + 1)  # a half in each, to round
        above: Pixels | int = 2**bits
        for step in *steps, np.zeros((), np.uint32):
            fraction = step >> 16
            weight, above = (above - fraction).astype(np.uint64), fraction
            corner = self.nodes.take(index, mode="wrap")  # the quickest mode
            np.bitwise_and(corner, _EVEN_CHANNELS, out=part)
            part *= weight
            even += part
            corner >>= 16
            corner &= _EVEN_CHANNELS
            corner *= weight
            odd += corner
            index += step & 0xFFFF
        return even >> bits & _EVEN_CHANNELS | odd << 16 - bits & ~_EVEN_CHANNELS


def _walk(columns: Pixels) -> tuple[Indices, list[Pixels]]:
    """The first corner of each pixel's simplex, and the steps to the others.

    A step holds an axis's fraction above its stride, and the largest fraction goes first.
    """
    bits, points = _CELL_BITS[len(columns)], _points(len(columns))
    origin = np.zeros(columns.shape[1], np.int32)
    steps = []
    for axis, column in enumerate(columns, 1):
        origin *= points
        origin += column >> bits
        # The top bit is added so that 65535 falls on the last node, and white stays clean.
        step = ((column & 2**bits - 1) + (column >> 15)).astype(np.uint32)
        step <<= 16
        step |= points ** (len(columns) - axis)
        steps.append(step)
    for i, j in combinations(range(len(steps)), 2):
        steps[i], steps[j] = np.maximum(steps[i], steps[j]), np.minimum(steps[i], steps[j])
    return origin.astype(np.intp), steps


def _points(channels: int) -> int:
    return (2**16 >> _CELL_BITS[channels]) + 1
