"""Choosing the total ink limit."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from iccgen.build.fitting import Fit
from iccgen.color.lab import chroma
from iccgen.lut.interpolation import mesh
from iccgen.settings import Settings

# Paper that soaks up ink cannot print dark, and takes less of it. These are the usual limits for
# coated, uncoated and newsprint stock, against the L* of the darkest patch on each.
DARKEST_LIGHTNESS = (10, 24, 31)
USUAL_LIMIT = (320, 280, 240)
LEAST_LIMIT = 240  # below it, dark reds, greens and blues go missing
NO_DARKER = 0.5  # L*: more ink than it takes to come this close to the darkest is wasted


@dataclass(frozen=True)
class InkLimit:
    percent: float
    origin: Literal["as asked", "from the file", "from the measurements"]


def choose_ink_limit(fit: Fit, settings: Settings) -> InkLimit | None:
    space = fit.measurements.space
    if space.additive:
        return None
    if settings.ink_limit is not None:
        return InkLimit(settings.ink_limit, "as asked")
    if space.ink_limit is not None:
        return InkLimit(round(100 * space.ink_limit, 6), "from the file")
    return InkLimit(_supported_limit(fit), "from the measurements")


def _supported_limit(fit: Fit) -> float:
    """No more than the chart held, than such paper takes, or than still darkens the print."""
    patches = fit.measurements.select(fit.kept)
    usual = np.interp(patches.absolute_lab[:, 0].min(), DARKEST_LIGHTNESS, USUAL_LIMIT)
    most = min(round(usual, -1), round(100 * patches.device.sum(1).max()))
    axes = [np.linspace(0, 1, 11)] * patches.space.size
    lab = fit.model.predict_grid(axes).reshape(-1, 3)
    lightness = lab[:, 0] + chroma(lab) / 2  # a tinted colour is no black, however dark
    totals = np.rint(100 * mesh(axes).sum(1))
    enough = totals[lightness <= lightness[totals <= most].min() + NO_DARKER].min()
    return float(min(most, max(enough, LEAST_LIMIT)))
