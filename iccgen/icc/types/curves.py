"""curveType and parametricCurveType, as tags of their own or inside a table."""

from construct import Int16ub, Int32ub, Padding, Struct

from iccgen.arrays import Floats
from iccgen.errors import ProfileError
from iccgen.icc.binary import Fixed, Signature, codes, parse, quantise, tagged
from iccgen.icc.stages import Curve, ParametricCurve, SampledCurve

MAX_ENTRIES = 65536  # one for each 16-bit code

_HEAD_SIZE = 12
_SAMPLED = Struct(Padding(8), "count" / Int32ub)
_PARAMETRIC = Struct(Padding(8), "function" / Int16ub, Padding(2))
_PARAMETER_COUNTS = (1, 3, 4, 5, 7)


def read(tag: bytes) -> Curve:
    return read_at(tag, 0)[0]


def read_at(data: bytes, offset: int) -> tuple[Curve, int]:
    """The curve at `offset`, and where it ends."""
    kind = parse(Signature, data, offset)
    if kind == "curv":
        return _sampled(data, offset)
    if kind == "para":
        return _parametric(data, offset)
    raise ProfileError(f"it has {kind!r} where a curve should be")


def write(samples: Floats) -> bytes:
    return tagged("curv", Int32ub.build(len(samples)) + quantise(samples))


def _sampled(data: bytes, offset: int) -> tuple[Curve, int]:
    """No entries mean the identity, and one entry is a gamma in 8.8 fixed point."""
    count = parse(_SAMPLED, data, offset).count
    if count > MAX_ENTRIES:
        raise ProfileError(f"a curve claims {count} entries, and the limit is {MAX_ENTRIES}")
    entries = codes(data, offset + _HEAD_SIZE, count)
    end = offset + _HEAD_SIZE + entries.nbytes
    if count < 2:
        return ParametricCurve(int(entries[0]) / 256 if count else 1), end
    return SampledCurve(entries), end


def _parametric(data: bytes, offset: int) -> tuple[Curve, int]:
    function = parse(_PARAMETRIC, data, offset).function
    if function >= len(_PARAMETER_COUNTS):
        raise ProfileError(f"a parametric curve has the unknown function type {function}")
    values = parse(Fixed[_PARAMETER_COUNTS[function]], data, offset + _HEAD_SIZE)
    end = offset + _HEAD_SIZE + 4 * len(values)
    if function == 2:  # its last parameter is an offset, where the later forms have a slope
        gamma, a, b, floor = values
        return ParametricCurve(gamma, a, b, e=floor), end
    return ParametricCurve(*values), end
