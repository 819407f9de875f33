"""Cross-validation for the methods that have no leave-one-out formula."""

import numpy as np

from iccgen.arrays import Floats, Indices, Mask

_PLENTY = 3000  # patches, past which leaving out a quarter costs a fit little accuracy


def average_repeats(device: Floats, lab: Floats) -> tuple[Floats, Floats, Indices]:
    """The distinct device values, the mean Lab of each, and which of them each row became.

    Otherwise a repeat would vouch for its twin in another fold, or fill a neighbourhood.
    """
    distinct, rows = np.unique(device, axis=0, return_inverse=True)
    rows = rows.ravel()
    sums = np.stack([np.bincount(rows, column) for column in lab.T], -1)
    return distinct, sums / np.bincount(rows)[:, None], rows


def folds(count: int) -> list[Mask]:
    """Masks that share out the patches at random, the same way every time."""
    parts = 10 if count <= _PLENTY else 4
    labels = np.random.default_rng(0).permutation(count) % parts
    return [labels == part for part in range(min(parts, count))]
