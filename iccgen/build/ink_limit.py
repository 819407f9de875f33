"""Choosing the total ink limit."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from iccgen.measurements import Measurements

# Paper that soaks up ink has little contrast, and takes less of it. These are the usual limits for
# newsprint, uncoated and coated stock, against the L* from paper to the darkest patch on each.
CONTRAST = (56, 67, 78)
USUAL_LIMIT = (240, 280, 300)


@dataclass(frozen=True)
class InkLimit:
    percent: float
    origin: Literal["as asked", "from the file", "from the measurements"]


def choose_ink_limit(patches: Measurements, asked: float | None) -> InkLimit | None:
    if patches.space.additive:
        return None
    if asked is not None:
        return InkLimit(asked, "as asked")
    if patches.space.ink_limit is not None:
        return InkLimit(round(100 * patches.space.ink_limit, 6), "from the file")
    usual = float(np.interp(np.ptp(patches.absolute_lab[:, 0]), CONTRAST, USUAL_LIMIT))
    most_printed = 100 * float(patches.device.sum(1).max())
    return InkLimit(min(round(usual, -1), round(most_printed)), "from the measurements")
