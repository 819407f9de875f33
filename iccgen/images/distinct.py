"""Convert each distinct colour once. A photograph has far fewer colours than pixels."""

import mmap
from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from iccgen.arrays import Indices
from iccgen.images.parallel import on_all_cores
from iccgen.images.raster import Pixels, full_scale, spans

Converter: TypeAlias = Callable[[Pixels, Pixels], None]  # fills its second argument

_WORTHWHILE = 2**16  # pixels; fewer do not repay a table of 2**24 colours
_SPAN = 2**17


def by_distinct_colors(convert: Converter, pixels: Pixels, out: Pixels) -> None:
    """Do what `convert(pixels, out)` does, through a table where the pixels can index one."""
    if pixels.dtype.kind == "u" and pixels.shape[1] == 1:
        _by_grey_levels(convert, pixels, out)
    elif pixels.dtype == np.uint8 and pixels.shape[1] == 3 and len(pixels) > _WORTHWHILE:
        _by_rgb_codes(convert, pixels, out)
    else:
        convert(pixels, out)


def _by_grey_levels(convert: Converter, pixels: Pixels, out: Pixels) -> None:
    levels = np.arange(full_scale(pixels.dtype) + 1, dtype=pixels.dtype)
    table = np.empty((len(levels), out.shape[1]), out.dtype)
    convert(levels[:, None], table)

    def look_up(span: slice) -> None:
        out[span] = table.take(pixels[span, 0], 0)

    on_all_cores(look_up, spans(len(pixels), _SPAN))


def _by_rgb_codes(convert: Converter, pixels: Pixels, out: Pixels) -> None:
    table = _table(convert, _codes_present(pixels), out)

    def look_up(span: slice) -> None:
        words = table.take(_codes(pixels, span), mode="wrap")
        _unpack(words, out[span])

    on_all_cores(look_up, spans(len(pixels), _SPAN))


def _codes_present(pixels: Pixels) -> Pixels:
    present = np.zeros(2**24, bool)

    def mark(span: slice) -> None:
        present[_codes(pixels, span)] = True

    on_all_cores(mark, spans(len(pixels), _SPAN))
    return np.flatnonzero(present).astype("<u4")


def _table(convert: Converter, codes: Pixels, like: Pixels) -> Pixels:
    """For each code, the converted pixel in one machine word."""
    word = np.dtype(np.uint32 if like[0].nbytes <= 4 else np.uint64)
    words = np.zeros(len(codes), word)
    colors = codes.view(np.uint8).reshape(-1, 4)[:, :3]
    convert(colors, words.view(like.dtype).reshape(len(codes), -1)[:, : like.shape[1]])
    # Unlike numpy's own huge pages, these take memory only where there are colours.
    table = np.frombuffer(mmap.mmap(-1, 2**24 * word.itemsize), word)
    table[codes] = words
    return table


def _codes(pixels: Pixels, span: slice) -> Indices:
    """R + 256 G + 65536 B, read as overlapping words: far quicker than adding up the channels."""
    part = pixels[span]
    padded = np.empty((len(part) + 1, 3), np.uint8)
    padded[:-1] = part
    words: Pixels = np.ndarray(len(part), "<u4", padded, strides=(3,))
    return np.bitwise_and(words, 2**24 - 1, dtype=np.intp)


def _unpack(words: Pixels, out: Pixels) -> None:
    channels = words.view(out.dtype).reshape(len(out), -1)
    if channels.shape == out.shape:
        out[:] = channels
        return
    for channel in range(out.shape[1]):  # numpy copies long columns faster than short rows
        out[:, channel] = channels[:, channel]
