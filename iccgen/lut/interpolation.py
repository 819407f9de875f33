"""Grid interpolation. Positions count cells, from 0 to size - 1 on each axis: (n, axes)."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from iccgen.arrays import Floats, Indices


def mesh(axes: Sequence[Floats]) -> Floats:
    """Every combination of the axes' values, in a grid's own order: (nodes, len(axes))."""
    return np.stack(np.meshgrid(*axes, indexing="ij"), -1).reshape(-1, len(axes))


def corner_weights(
    positions: Floats, shape: Sequence[int], linear_axes: int
) -> tuple[Indices, Floats]:
    """The flat indices and the weights of the nodes that make up each position: (corners, n).

    The first `linear_axes` axes are interpolated multilinearly, and the rest by simplex
    (tetrahedrally, if there are three).
    """
    strides = np.cumprod([1, *shape[:0:-1]], dtype=np.int32)[::-1]
    origin = np.zeros(len(positions), np.int32)
    fractions = []
    for column, size, stride in zip(positions.T, shape, strides):
        cell = np.clip(np.floor(column), 0, size - 2)
        origin += cell.astype(np.int32) * stride
        fractions.append(column - cell)

    # A simplex's corners lie along the walk that steps on the largest fraction's axis first.
    simplex = list(zip(fractions[linear_axes:], strides[linear_axes:]))
    levels = _descending(fractions[linear_axes:])
    indices = [origin, *(origin + sum((f >= level) * s for f, s in simplex) for level in levels)]
    levels = [np.ones_like(fractions[0]), *levels, np.zeros_like(fractions[0])]
    weights = [high - low for high, low in pairwise(levels)]

    for fraction, stride in zip(fractions[:linear_axes], strides):
        upper = [weight * fraction for weight in weights]
        weights = [whole - part for whole, part in zip(weights, upper)] + upper
        indices += [index + stride for index in indices]
    return np.array(indices), np.array(weights)


def interpolate(grid: Floats, positions: Floats, linear_axes: int) -> Floats:
    """Values of a grid, shaped (*sizes, outputs), at the positions: (n, outputs)."""
    indices, weights = corner_weights(positions, grid.shape[:-1], linear_axes)
    planes = np.ascontiguousarray(grid.reshape(-1, grid.shape[-1]).T)
    return np.array([np.einsum("cn,cn->n", weights, plane.take(indices)) for plane in planes]).T


def _descending(rows: list[Floats]) -> list[Floats]:
    """Sort across the rows, by exchanges: for so few, far quicker than numpy's sort."""
    for end in range(1, len(rows)):
        for i in range(end, 0, -1):
            rows[i - 1], rows[i] = (
                np.maximum(*rows[i - 1 : i + 1]),
                np.minimum(*rows[i - 1 : i + 1]),
            )
    return rows
