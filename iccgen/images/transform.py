"""Pixels through a chain of profiles, as quickly as accuracy allows.

LittleCMS is ten times as fast when it samples a conversion on a grid and interpolates. That can be
far off, above all in the shadows of a linear source. So few pixels are converted exactly, and many
go through a fine grid whose result is checked on a sample, and thrown away if it is not close.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from iccgen import cmm
from iccgen.arrays import Floats
from iccgen.color.difference import delta_e
from iccgen.images.parallel import CORES, on_all_cores
from iccgen.images.raster import Pixels, from_unit, full_scale, spans, to_unit
from iccgen.lut import decode_lab, encode_lab
from iccgen.settings import Intent

GRID_POINTS = {1: 255, 3: 65, 4: 33}  # by channels; LittleCMS's own have three times the error
PIXELS_FOR_A_NODE = 2  # with fewer, sampling the grid takes longer than it saves
TOLERANCE = 0.5  # dE00, for 99% of the sample; prints themselves repeat to about 0.4
_SAMPLE = 4000
_EXACT_SPAN = 2**17  # long enough to hide the milliseconds that LittleCMS takes to set up
_COPIED_SPAN = 2**23  # bounds the memory of a span that has to be copied


@dataclass(frozen=True)
class Step:
    """From one profile to another. Lab is encoded, so that all values are from 0 to 1."""

    source: bytes
    target: bytes
    intent: Intent
    compensate: bool

    @property
    def outputs(self) -> int:
        return cmm.CHANNELS[cmm.space_of(self.target)]

    def exactly(self, values: Floats) -> Floats:
        result = cmm.convert(
            values, self.source, self.target, self.intent, black_point_compensation=self.compensate
        )
        if self.target == cmm.LAB:
            return encode_lab(result)
        if self.intent != "absolute":  # as the grid does; many profiles leave specks on white
            result[(values == _white(self.source)).all(1)] = _white(self.target)
        return result.clip(0, 1)

    def through_grid(self, pixels: Pixels, out: Pixels) -> Pixels:
        cmm.convert_through_grid(
            np.ascontiguousarray(pixels),
            self.source,
            self.target,
            self.intent,
            black_point_compensation=self.compensate,
            points=GRID_POINTS[pixels.shape[1]],
            out=out,
        )
        return out


def transform(pixels: Pixels, steps: Sequence[Step], out: Pixels, *, exact: bool) -> None:
    """Fill `out` with the converted pixels. Both are (n, channels), of any depth."""
    count, channels = pixels.shape
    few = int(PIXELS_FOR_A_NODE * max(GRID_POINTS[channels] ** channels, 2**16))
    if not exact and count > few and pixels.dtype.kind == out.dtype.kind == "u":
        _through_grids(pixels, steps, out, max(-(-count // CORES), few))
        if _is_close(pixels, steps, out):
            return

    def convert(span: slice) -> None:
        out[span] = from_unit(_exactly(pixels[span], steps), out.dtype)

    on_all_cores(convert, spans(count, _EXACT_SPAN))


def _exactly(pixels: Pixels, steps: Sequence[Step]) -> Floats:
    values = to_unit(pixels)
    for step in steps:
        values = step.exactly(values)
    return values


def _through_grids(pixels: Pixels, steps: Sequence[Step], out: Pixels, length: int) -> None:
    """Each span samples the grid anew, so spans are of the given length if memory allows."""
    direct = len(steps) == 1 and pixels.flags.c_contiguous and out.flags.c_contiguous

    def convert(span: slice) -> None:
        values = pixels[span]
        if direct:
            steps[0].through_grid(values, out[span])
            return
        for step in steps:
            depth = out.dtype if step is steps[-1] else np.dtype(np.uint16)
            values = step.through_grid(values, np.empty((len(values), step.outputs), depth))
        out[span] = values

    on_all_cores(convert, spans(len(pixels), length if direct else min(length, _COPIED_SPAN)))


def _is_close(pixels: Pixels, steps: Sequence[Step], converted: Pixels) -> bool:
    sample = np.random.default_rng(0).integers(len(pixels), size=_SAMPLE)
    wanted, rounded = _exactly(pixels[sample], steps), to_unit(converted[sample])
    rounding = 0.5 / full_scale(converted.dtype)  # which exact conversion would not avoid
    both = np.stack([wanted, wanted.clip(rounded - rounding, rounded + rounding)])
    target = steps[-1].target
    lab = decode_lab(both) if target == cmm.LAB else cmm.to_lab(both, target)
    return bool(np.quantile(delta_e(lab[0], lab[1]), 0.99) <= TOLERANCE)


def _white(profile: bytes) -> float:
    return 0.0 if cmm.space_of(profile) == "CMYK" else 1.0
