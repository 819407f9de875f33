"""Grid interpolation. Positions count cells, from 0 to size - 1 on each axis: (n, axes)."""

from collections.abc import Sequence

import numpy as np

from iccgen.arrays import Floats, Indices


def mesh(axes: Sequence[Floats]) -> Floats:
    """Every combination of the axes' values, in a grid's own order: (nodes, len(axes))."""
    return np.stack(np.meshgrid(*axes, indexing="ij"), -1).reshape(-1, len(axes))


def corner_weights(
    positions: Floats, shape: Sequence[int], linear_axes: int
) -> tuple[Indices, Floats]:
    """The flat indices and the weights of the nodes that make up each position: (n, corners).

    The first `linear_axes` axes are interpolated multilinearly, and the rest by simplex
    (tetrahedrally, if there are three).
    """
    strides = np.cumprod([1, *shape[:0:-1]])[::-1]
    cells = np.clip(positions.astype(np.intp), 0, np.array(shape) - 2)
    fractions = positions - cells.astype(positions.dtype)
    order = np.argsort(-fractions[:, linear_axes:], axis=1) + linear_axes
    steps = np.pad(strides[order], ((0, 0), (1, 0)))
    indices = (cells @ strides)[:, None] + steps.cumsum(1)
    descending = np.take_along_axis(fractions, order, 1)
    weights = -np.diff(np.pad(descending, ((0, 0), (1, 1)), constant_values=((0, 0), (1, 0))))
    for axis in range(linear_axes):
        upper = weights * fractions[:, axis, None]
        indices = np.hstack([indices, indices + strides[axis]])
        weights = np.hstack([weights - upper, upper])
    return indices, weights


def interpolate(grid: Floats, positions: Floats, linear_axes: int) -> Floats:
    """Values of a grid, shaped (*sizes, outputs), at the positions: (n, outputs)."""
    indices, weights = corner_weights(positions, grid.shape[:-1], linear_axes)
    return np.einsum("nc,nco->no", weights, grid.reshape(-1, grid.shape[-1]).take(indices, 0))
