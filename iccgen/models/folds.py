"""Cross-validation for the methods that have no leave-one-out formula."""

import numpy as np

from iccgen.arrays import Mask

_PLENTY = 3000  # patches, past which leaving out a quarter costs a fit little accuracy


def folds(count: int) -> list[Mask]:
    """Masks that share out the patches at random, the same way every time."""
    parts = 10 if count <= _PLENTY else 4
    labels = np.random.default_rng(0).permutation(count) % parts
    return [labels == part for part in range(min(parts, count))]
