"""What a printer can print within its limits."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from iccgen.arrays import Floats
from iccgen.color.ipt import lab_to_lpt
from iccgen.color.lab import chroma
from iccgen.device import DeviceSpace
from iccgen.lut import IDENTITY, Lut, decode_lab
from iccgen.lut.table import apply_curves, inverse_curve
from iccgen.tables.gamut import samples
from iccgen.tables.inverse.pointwise import Goal
from iccgen.tables.inverse.response import Response
from iccgen.tables.knobs import K

# What counts as near, against lightness at 1. Chroma is given up first, and hue last.
CHROMA_WEIGHT = K("WC", .53)
HUE_WEIGHT = K("WH", 2.5)
HUE_ONSET = K("HUE_ONSET", 5)  # the chroma by which a colour has a hue worth keeping

TINT_WEIGHTS = np.geomspace(0.1, 10, 40, dtype=np.float32)  # from the darkest black to a neutral one
# The L* that black may give up to lose its tint. An RGB driver's own black is the one users expect.
BLACK_ALLOWANCE = {True: 0.2, False: 1.3}


class Gamut:
    """The forward table, made ready for the solvers.

    Where no ink limit needs true amounts, they work in evened device values: those after the
    forward table's curves, in which the inverse is straighter. `drive` leads back from those.
    """

    def __init__(self, space: DeviceSpace, forward: Lut) -> None:
        self.space = space
        self._evening = self.drive = straight = (IDENTITY,) * space.size
        if space.additive:
            self._evening = forward.input_curves
            self.drive = tuple(map(inverse_curve, forward.input_curves))
            forward = replace(forward, input_curves=straight)
        lab = decode_lab(forward.grid)
        self.node_lpt = lab_to_lpt(lab)
        self.lab, self.lpt = Response(forward, lab), Response(forward, self.node_lpt)
        self.candidates = np.hstack(
            [samples.inside(space, 400), samples.on_skin(space, 600), samples.on_skin(space, 200, 1)]
        )
        self.black_device = self._darkest()
        self.black_lab = self.lab.colors(self.black_device[:, None])[:, 0].astype(float)

    @cached_property
    def skin_lpt(self) -> Floats:
        """Enough colours on the skin to outline it: (n, 3)."""
        return self.lpt.colors(samples.on_skin(self.space, samples.OUTLINE_COUNT)).T

    def evened(self, device: Floats) -> Floats:
        """True device values, shaped (n, channels), as the solvers take them."""
        return apply_curves(self._evening, device).T.astype(np.float32, order="C")

    def nearest_goal(self, lab: Floats) -> Goal:
        """The goal of printing the nearest colour to each of `lab`, shaped (n, 3)."""
        lpt = lab_to_lpt(lab)
        radius = chroma(lpt)
        angle = np.arctan2(lpt[:, 2], lpt[:, 1])
        cos, sin = np.cos(angle), np.sin(angle)
        across = CHROMA_WEIGHT + (HUE_WEIGHT - CHROMA_WEIGHT) * radius / (radius + HUE_ONSET)
        weights = np.zeros((3, 3, len(lab)), np.float32)
        weights[0, 0] = 1
        weights[1, 1:] = CHROMA_WEIGHT * cos, CHROMA_WEIGHT * sin
        weights[2, 1:] = -across * sin, across * cos
        return Goal(self.space, self.lpt, lpt.T.astype(np.float32, order="C"), weights)

    def _darkest(self) -> Floats:
        """The least tinted colour that is next to no lighter than the darkest of all."""
        candidates = np.hstack([self.candidates, samples.on_skin(self.space, 16, 0)])
        weights = np.eye(3, dtype=np.float32)[..., None].repeat(len(TINT_WEIGHTS), -1)
        weights[1:] *= TINT_WEIGHTS
        goal = Goal(self.space, self.lab, np.zeros((3, len(TINT_WEIGHTS)), np.float32), weights)
        starts = goal.best_of(candidates)
        blacks = np.hstack([starts, goal.approach(starts, starts[-1], steps=30)])
        lab = self.lab.colors(blacks).T
        allowance = BLACK_ALLOWANCE[self.space.additive]
        return blacks[:, np.where(lab[:, 0] <= lab[:, 0].min() + allowance, chroma(lab), np.inf).argmin()]
