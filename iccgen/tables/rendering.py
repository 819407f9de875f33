"""The two tables of a perceptual or saturation intent."""

from dataclasses import replace

import numpy as np

from iccgen.arrays import Floats
from iccgen.color.lab import D50, lab_to_xyz, xyz_to_lab
from iccgen.lut import Lut, encode_lab
from iccgen.tables.gamut.compression import Compression
from iccgen.tables.gamut.printable import Gamut
from iccgen.tables.inverse import blocks
from iccgen.tables.inverse.axes import ENTRIES, Axes
from iccgen.tables.inverse.lattice import Pull, clipping_table, fit_lattice
from iccgen.tables.knobs import K


def rendering_table(gamut: Gamut, compression: Compression, colorimetric: Lut, pcs_black: Floats) -> Lut:
    """From Lab to device values: compress, look up, and smooth all but the greys."""
    black_lightness = xyz_to_lab(pcs_black)[0]
    axes = _axes(len(colorimetric.grid), black_lightness)
    image_lab = xyz_to_lab((lab_to_xyz(axes.lab) - pcs_black) / (1 - pcs_black / D50))
    wanted = compression(image_lab)
    device = gamut.evened(colorimetric(encode_lab(wanted)))
    greys = axes.greys
    start = device[:, greys]
    device[:, greys] = gamut.nearest_goal(wanted[greys]).approach(start, start[-1], steps=8)
    device[:, axes.blacks(black_lightness)] = gamut.black_device[:, None]

    stiffness = blocks.gram(gamut.nearest_goal(wanted).linearized(device)[1])
    blocks.diagonal(stiffness)[...] += K("P_ISO", 300)
    blocks.diagonal(stiffness)[:, greys] += 1e7
    smoothness = np.full(axes.shape, K("P_SMOOTH", 30000))
    nodes = fit_lattice(gamut.space, axes, device, [Pull(device, stiffness)], smoothness, int(K("P_ROUNDS", 2)), int(K("P_CG", 12)))
    return clipping_table(gamut.space, axes, nodes, gamut.drive)


def undoing_table(forward: Lut, printed_lpt: Floats, compression: Compression, pcs_black: Floats) -> Lut:
    """From device values back to the Lab that `rendering_table` sends to them."""
    image_xyz = lab_to_xyz(compression.undo(printed_lpt.reshape(-1, 3)))
    lab = xyz_to_lab(pcs_black + image_xyz * (1 - pcs_black / D50))
    return replace(forward, grid=np.clip(encode_lab(lab), 0, 1).reshape(forward.grid.shape))


def _axes(size: int, black_lightness: float) -> Axes:
    densities = 1 / (1 + (ENTRIES / K("P_DENS_C", 80)) ** 2)
    densities[0] = (ENTRIES[0] > black_lightness) * (1 + K("P_DARK", 0.01) * np.exp(-ENTRIES[0] / 25))
    return Axes.spread(size, densities + 1e-6, black_lightness)
