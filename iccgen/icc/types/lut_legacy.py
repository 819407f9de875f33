"""lut8Type ('mft1') and lut16Type ('mft2'): a matrix, input curves, a grid and output curves.

All curves of a set have one length, and all axes of the grid one size. In 'mft2', Lab has its own
encoding whatever the profile's version: L* 100 is FF00, and a* 0 is 8000.
"""

import math

import numpy as np
from construct import Int8ub, Int16ub, Padding, Struct

from iccgen.arrays import Floats
from iccgen.errors import ProfileError
from iccgen.icc.binary import Fixed, Signature, codes, parse, quantise
from iccgen.icc.stages import LEGACY_LAB_SCALE, Curves, Matrix, Pipeline, SampledCurve, Stage
from iccgen.icc.types.grid import check_channels, read_grid
from iccgen.lut import Lut, encode_lab
from iccgen.lut.table import apply_curves

MAX_ENTRIES = 4096
_LAB_STEPS = 257 * 15  # a multiple of 257 puts an entry exactly on FF00

_HEAD = Struct(
    "kind" / Signature,
    Padding(4),
    "inputs" / Int8ub,
    "outputs" / Int8ub,
    "size" / Int8ub,
    Padding(1),
    "matrix" / Fixed[9],
)
_LENGTHS = Int16ub[2]


def read(tag: bytes) -> Pipeline:
    head = parse(_HEAD, tag)
    check_channels(head.inputs, head.outputs)
    offset, width, lengths = _HEAD.sizeof(), 1, (256, 256)
    if head.kind == "mft2":
        offset, width, lengths = offset + _LENGTHS.sizeof(), 2, parse(_LENGTHS, tag, offset)
    before = _read_curves(tag, offset, head.inputs, lengths[0], width)
    offset += head.inputs * lengths[0] * width
    grid = read_grid(tag, offset, [head.size] * head.inputs, head.outputs, width)
    after = _read_curves(tag, offset + grid.codes.nbytes, head.outputs, lengths[1], width)
    stages: tuple[Stage, ...] = (before, grid, after)
    matrix = np.reshape(head.matrix, (3, 3))
    if head.inputs == 3 and (matrix != np.eye(3)).any():
        stages = (Matrix(matrix, np.zeros(3)), *stages)
    return Pipeline(head.kind, head.inputs, head.outputs, stages)


def write(lut: Lut, *, lab_input: bool, lab_output: bool) -> bytes:
    """An 'mft2' tag. The curves take up the change of Lab encoding, so the grid is that of v4."""
    *sizes, outputs = lut.grid.shape
    if len(set(sizes)) > 1:
        raise ProfileError(f"a v2 table needs one size on all axes, not {sizes}")
    before = _lab_curves(lut.input_curves) if lab_input else _one_length(lut.input_curves)
    after = _one_length(lut.output_curves) * (LEGACY_LAB_SCALE if lab_output else 1)
    head = {"kind": "mft2", "inputs": len(sizes), "outputs": outputs, "size": sizes[0]}
    return b"".join(
        [
            _HEAD.build({**head, "matrix": np.eye(3).ravel().tolist()}),
            _LENGTHS.build([len(before), len(after)]),
            *map(quantise, (before.T, lut.grid, after.T)),
        ]
    )


def _read_curves(tag: bytes, offset: int, count: int, length: int, width: int) -> Curves:
    if length < 2:
        raise ProfileError("its curves need at least 2 entries")
    rows = codes(tag, offset, count * length, width).reshape(count, length)
    return Curves(tuple(map(SampledCurve, rows)))


def _sample(curves: tuple[Floats, ...], places: Floats) -> Floats:
    return apply_curves(curves, np.repeat(places[:, None], len(curves), 1))


def _one_length(curves: tuple[Floats, ...]) -> Floats:
    """(entries, channels), with an entry on every knee of every curve if that many will fit."""
    steps = math.lcm(*(len(curve) - 1 for curve in curves))
    return _sample(curves, np.linspace(0, 1, min(steps + 1, MAX_ENTRIES)))


def _lab_curves(curves: tuple[Floats, ...]) -> Floats:
    """Curves over the legacy encoding that send white and grey exactly where the given ones do."""
    samples = _sample(curves, np.linspace(0, 1, _LAB_STEPS + 1) / LEGACY_LAB_SCALE)
    # a* = b* = 0 falls between two entries. Move both, so that the line between them is right.
    white = encode_lab(np.array([100.0, 0, 0]))
    miss = apply_curves(curves, white) - apply_curves(tuple(samples.T), white * LEGACY_LAB_SCALE)
    below = int(white[1] * LEGACY_LAB_SCALE * _LAB_STEPS)
    samples[below : below + 2, 1:] += miss[1:]
    return samples
