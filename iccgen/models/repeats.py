"""Patches that a chart has more than once."""

import numpy as np

from iccgen.arrays import Floats, Indices


def average_repeats(keys: Floats, lab: Floats) -> tuple[Floats, Floats, Indices]:
    """The distinct rows of `keys`, the mean Lab of each, and which of them each row became.

    Otherwise a repeat would vouch for its twin when that is left out, or fill a neighbourhood.
    """
    distinct, rows = np.unique(keys, axis=0, return_inverse=True)
    rows = rows.ravel()
    sums = np.stack([np.bincount(rows, column) for column in lab.T], -1)
    return distinct, sums / np.bincount(rows)[:, None], rows
