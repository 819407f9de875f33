"""Picking points that are far apart."""

import numpy as np

from iccgen.arrays import Floats, Indices


def farthest_first(points: Floats, taken: Floats, count: int) -> Indices:
    """Rows of `points`, each the farthest from those taken before it."""
    gaps = np.linalg.norm(points[:, None] - taken, axis=-1).min(1)
    rows = np.empty(count, int)
    for step in range(count):
        rows[step] = gaps.argmax()
        gaps = np.minimum(gaps, np.linalg.norm(points - points[rows[step]], axis=-1))
    return rows
