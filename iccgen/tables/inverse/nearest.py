"""The nearest printable colour to every node of a table."""

from dataclasses import dataclass

import numpy as np

from iccgen.arrays import Floats
from iccgen.tables.gamut.printable import Gamut
from iccgen.tables.inverse import blocks
from iccgen.tables.inverse.axes import Axes
from iccgen.tables.inverse.black import BlackRule
from iccgen.tables.inverse.response import interpolator
from iccgen.tables.knobs import K
from iccgen.tables.smoothing import blur

COARSE_SIZE = 17  # a search of this grid starts the fine one so near that a few steps finish it
BLACK_SPREAD = 1.5  # in coarse nodes: how early K starts to move towards what the skin needs


@dataclass(frozen=True, eq=False)
class Nearest:
    axes: Axes
    device: Floats  # (channels, nodes)
    distance: Floats  # (nodes,) from the node's colour, in LPT; zero where that is printable
    stiffness: Floats  # (channels, channels, nodes): the weighted error of a step from `device`


def nearest_to_nodes(gamut: Gamut, axes: Axes, rule: BlackRule) -> Nearest:
    coarse = axes.resized(COARSE_SIZE)
    goal = gamut.nearest_goal(coarse.lab)
    aim = rule.aim(coarse.lab, gamut.black_lab[0])
    device = goal.approach(goal.best_of(gamut.candidates, aim), aim, steps=6)

    # The gamut's skin leaves K no choice. Spreading what it needs there inwards keeps K smooth.
    needed = np.zeros_like(aim)
    if (black := gamut.space.black_channel) is not None:
        for _ in range(3):
            needed = blur((device[black] - aim).reshape(coarse.shape), [BLACK_SPREAD] * 3).ravel()
            device = goal.approach(device, aim + needed, steps=2)

    lab = axes.lab
    refine = interpolator(coarse.positions(lab), coarse.shape, linear_axes=3)
    goal = gamut.nearest_goal(lab)
    aim = rule.aim(lab, gamut.black_lab[0]) + refine @ needed
    device = goal.approach((refine @ device.T).T.copy(), aim, steps=int(K("FINE_STEPS", 3)))
    colors, slopes = gamut.lpt.linearized(device)
    distance = np.linalg.norm(colors - goal.colors, axis=0)
    return Nearest(axes, device, distance, blocks.gram(blocks.product(goal.weights, slopes)))
