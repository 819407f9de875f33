"""Lattice regression (Garcia and Gupta, 2009): fit a grid's nodes to its interpolated values.

Nodes may overshoot the device's range, and the table's output curves clip after interpolation. So a
cell that straddles the gamut's skin is right on both sides of it.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from iccgen.arrays import Floats
from iccgen.device import DeviceSpace
from iccgen.lut import Lut
from iccgen.lut.table import apply_curves
from iccgen.tables.inverse import blocks
from iccgen.tables.inverse.axes import Axes
from iccgen.tables.inverse.limits import under_ink_limit, upper_bounds
from iccgen.tables.knobs import K
from iccgen.tables.smoothing import along

OVERSHOOT = 0.5  # past each end of the device's range
AT_BOUND = 1e-4
LEAST_STIFFNESS = K("LEAST", 1e-3)  # holds an overshoot that nothing else has a say in


@dataclass(frozen=True, eq=False)
class Pull:
    """Device values that the table should give, at its nodes or at points between them.

    A channel that is wanted at its bound is content with any value past that bound.
    """

    device: Floats  # (channels, n)
    stiffness: Floats  # (channels, channels, n)
    interpolator: csr_array | None = None  # (n, nodes); None for the nodes themselves

    def at_points(self, nodes: Floats) -> Floats:
        return nodes if self.interpolator is None else _each(self.interpolator, nodes)

    def onto_nodes(self, forces: Floats) -> Floats:
        return forces if self.interpolator is None else _each(self.interpolator.T, forces)

    def linearized(self, space: DeviceSpace, nodes: Floats) -> tuple[Floats, Floats]:
        """The stiffness that acts while the table has these nodes, and the force on them."""
        miss = self.device - self.at_points(nodes)
        low, high = self.device <= AT_BOUND, self.device >= upper_bounds(space) - AT_BOUND
        acting = ~((low & (miss > 0)) | (high & (miss < 0)))
        stiffness = self.stiffness * (acting & acting[:, None])
        return stiffness, self.onto_nodes(blocks.times(stiffness, miss))


def fit_lattice(
    space: DeviceSpace,
    axes: Axes,
    nodes: Floats,
    pulls: Sequence[Pull],
    smoothness: Floats,
    rounds: int,
    steps: int,
) -> Floats:
    """Nodes, (channels, nodes), that balance the pulls against bending, starting from `nodes`."""
    bending = _Bending(axes, smoothness)
    for _ in range(rounds):
        stiffnesses, forces = zip(*(pull.linearized(space, nodes) for pull in pulls))

        def resist(move: Floats, stiffnesses: Sequence[Floats] = stiffnesses) -> Floats:
            total = bending(move) + LEAST_STIFFNESS * move
            for pull, stiffness in zip(pulls, stiffnesses):
                total += pull.onto_nodes(blocks.times(stiffness, pull.at_points(move)))
            return total

        # Each node's own share of the stiffness, as if its neighbours moved with it.
        own = sum(
            (K("OWN", 0.4) if pull.interpolator is not None else 1) * pull.onto_nodes(stiffness.reshape(space.size**2, -1))
            for pull, stiffness in zip(pulls, stiffnesses)
        ).reshape(space.size, space.size, -1)
        blocks.diagonal(own)[...] += bending.diagonal + LEAST_STIFFNESS
        move = _conjugate_gradients(resist, sum(forces) - bending(nodes), blocks.inverse(own), steps)
        nodes = under_ink_limit(space, np.clip(nodes + move, -OVERSHOOT, 1 + OVERSHOOT))
    return nodes


def clipping_table(space: DeviceSpace, axes: Axes, nodes: Floats, drive: Sequence[Floats]) -> Lut:
    """The table whose output curves clip the nodes' overshoot, with white as bare paper."""
    nodes = nodes.astype(float)
    # Rounding puts white a hair off its node, so that node lies a hair past no ink.
    white = axes.greys[-1]
    nodes[:, white] = space.ink(np.minimum(space.ink(nodes[:, white]), -5e-4))
    grid = (nodes.T.reshape(*axes.shape, -1) + OVERSHOOT) / (1 + 2 * OVERSHOOT)
    ramp = np.linspace(-OVERSHOOT, 1 + OVERSHOOT, 1025)
    curves = tuple(np.minimum(apply_curves((curve,), ramp[:, None])[:, 0], upper) for curve, upper in zip(drive, space.upper))
    return Lut(axes.curves, grid, curves, lab_input=True)


class _Bending:
    """The gradient of the squared changes of slope along each axis, weighted node by node."""

    def __init__(self, axes: Axes, weights: Floats) -> None:
        self._weights = weights.astype(np.float32).reshape(axes.shape)
        self._bends = []
        for values, scale in zip(axes.values, (K("BEND_L", 1), 1, 1)):
            gaps = np.diff(values)[:, None]
            bends = np.diff(np.diff(np.eye(len(values)), axis=0) / gaps, axis=0)
            bends *= scale * ((gaps[1:] + gaps[:-1]) / 8) ** (K("BEND_POWER", 1.3) - 1)
            self._bends.append(np.pad(bends, ((1, 1), (0, 0))).astype(np.float32))
        self.diagonal = sum(
            along(bends.T**2, self._weights, axis) for axis, bends in enumerate(self._bends)
        ).ravel()

    def __call__(self, nodes: Floats) -> Floats:
        grid = nodes.reshape(-1, *self._weights.shape)
        total = np.zeros_like(grid)
        for axis, bends in enumerate(self._bends, 1):
            total += along(bends.T, self._weights * along(bends, grid, axis), axis)
        return total.reshape(nodes.shape)


def _each(matrix: csr_array, rows: Floats) -> Floats:
    return np.array([matrix @ row for row in rows])


def _conjugate_gradients(
    resist: Callable[[Floats], Floats], force: Floats, compliance: Floats, steps: int
) -> Floats:
    move, direction, previous = np.zeros_like(force), np.zeros_like(force), np.float32(1)
    for _ in range(steps):
        guess = blocks.times(compliance, force)
        energy = np.vdot(force, guess)
        if energy <= 0:
            break
        direction = guess + energy / previous * direction
        resistance = resist(direction)
        length = energy / np.vdot(direction, resistance)
        move += length * direction
        force = force - length * resistance
        previous = energy
    return move
