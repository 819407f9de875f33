"""The relative colorimetric table from Lab to device values."""

import numpy as np

from iccgen.color.difference import local_metric
from iccgen.lut import Lut
from iccgen.tables.gamut import samples
from iccgen.tables.gamut.printable import Gamut
from iccgen.tables.inverse import blocks
from iccgen.tables.inverse.axes import ENTRIES, Axes
from iccgen.tables.inverse.lattice import Pull, clipping_table, fit_lattice
from iccgen.tables.inverse.nearest import Nearest
from iccgen.tables.inverse.pointwise import Goal
from iccgen.tables.inverse.response import interpolator
from iccgen.tables.knobs import K


def colorimetric_axes(gamut: Gamut, size: int) -> Axes:
    """Nodes spent on the gamut's extent, and a little closer together near grey."""
    lab = gamut.lab.colors(gamut.candidates)
    densities = 1.0 * (ENTRIES > lab.min(1)[:, None] - 2) * (ENTRIES < lab.max(1)[:, None] + 2)
    densities[1:] /= 1 + np.abs(ENTRIES[1:]) / K("DENS_C", 250)
    return Axes.spread(size, np.maximum(densities, K("DENS_FLOOR", .2)), gamut.black_lab[0])


def fitted_table(gamut: Gamut, nearest: Nearest) -> Lut:
    """The table whose interpolated values print nearest to the colours asked for."""
    outside = nearest.distance**2 / (nearest.distance**2 + K("FAR_D", 10) ** 2)
    stiffness = nearest.stiffness.copy()
    blocks.diagonal(stiffness)[...] += K("NODE_ISO", 5)
    stiffness *= K("NODE_W", .0006) * (1 + K("FAR_W", 4.5) * outside)
    # Black point compensation sends image black to the neutral at the black's own lightness.
    device, blacks = nearest.device.copy(), nearest.axes.blacks(gamut.black_lab[0])
    device[:, blacks] = gamut.black_device[:, None]
    blocks.diagonal(stiffness)[:, blacks] += K("BLACK_W", 1000)
    pulls = [Pull(device, stiffness), _printable_colors(gamut, nearest)]
    smoothness = K("SMOOTH", 40) + K("SMOOTH_FAR", 300) * outside
    nodes = fit_lattice(gamut.space, nearest.axes, nearest.device, pulls, smoothness, int(K("ROUNDS", 4)), int(K("CG", 10)))
    return clipping_table(gamut.space, nearest.axes, nodes, gamut.drive)


def _printable_colors(gamut: Gamut, nearest: Nearest) -> Pull:
    """Many printable colours, each pulling the table by its CIEDE2000 error."""
    space, axes, count = gamut.space, nearest.axes, len(nearest.distance)
    parts = [
        samples.inside(space, int(K("N_IN", 1.5) * count)),
        samples.on_skin(space, int(K("N_SKIN", 1.0) * count)),
        samples.on_skin(space, int(K("N_EDGE", 0.1) * count), 1),
    ]
    device = np.hstack(parts)
    weight = np.repeat([1, K("W_SKIN", 1), K("W_EDGE", 1)], [p.shape[1] for p in parts]).astype(np.float32)
    lab = gamut.lab.colors(device)
    between = interpolator(axes.positions(lab.T), axes.shape, linear_axes=3)
    metric = np.moveaxis(local_metric(lab.T), 0, -1).astype(np.float32, order="C")
    goal = Goal(space, gamut.lab, lab, metric)
    black = space.black_channel
    if black is not None:
        # Of the many ways to print each colour, take the one with the nodes' amount of black.
        start = (between @ nearest.device.T).T.copy()
        device = goal.approach(start, start[black], int(K("SAMPLE_STEPS", 3)))
    stiffness = blocks.gram(goal.linearized(device)[1])
    if black is not None:
        stiffness[black, black] += K("SAMPLE_K", 100)
    return Pull(device, stiffness * weight * (0.3 * count / len(weight)), between)
