"""Choosing patches one at a time, each where it cuts the model's expected error most.

Measuring x lowers a Gaussian process's variance at y by cov(x, y)² / (var(x) + noise), whatever
the reading turns out to be. The best next patch has the greatest weighted sum of that over y.
"""

from collections.abc import Callable

import numpy as np
from scipy.linalg import cholesky, solve_triangular

from iccgen.arrays import Floats, Indices
from iccgen.models.rbf import RbfModel

# Draws that many device values, with the weight of the error in Lab at each. They are both the
# candidates and the places where error is counted.
Sampler = Callable[[int], tuple[Floats, Floats]]

CANDIDATES = 1500  # in each round; fresh draws keep the choice from fitting any one set
ROUNDS = 4
_LEAST_VARIANCE = 1e-4  # in squared Lab units; any less is rounding


def choose(model: RbfModel, sample: Sampler, fixed: Floats, count: int) -> Floats:
    """`count` patches to go with the model's own and with the fixed ones."""
    chosen = fixed[:0]
    for size in np.diff(np.linspace(0, count, ROUNDS + 1).astype(int)):
        candidates, weights = sample(CANDIDATES)
        covariance = _covariance_after(model, np.vstack([fixed, chosen]), candidates)
        # The aim is the mean error, which is the root of the variance.
        weights = weights / np.sqrt(covariance.diagonal().clip(_LEAST_VARIANCE))
        picks = _best(covariance, weights, model.noise_variance, size)
        chosen = np.vstack([chosen, candidates[picks]])
    return chosen


def _covariance_after(model: RbfModel, measured: Floats, candidates: Floats) -> Floats:
    """Among the candidates, once more patches have been measured."""
    count, points = len(measured), np.vstack([measured, candidates])
    joint = model.covariance(points, points)
    factor = cholesky(joint[:count, :count] + model.noise_variance * np.eye(count), lower=True)
    explained = solve_triangular(factor, joint[:count, count:], lower=True)
    return joint[count:, count:] - explained.T @ explained


def _best(covariance: Floats, weights: Floats, noise: float, count: int) -> Indices:
    variances = covariance.diagonal().clip(0) + noise
    gains = weights @ covariance**2
    updates = np.empty((count, len(covariance)))
    picks = np.empty(count, int)
    for step in range(count):
        past = updates[:step]
        # What a candidate gains at its own place is left out, or it would count as a whole region.
        scores = (gains - weights * (variances - noise) ** 2) / variances
        scores[picks[:step]] = -np.inf
        picks[step] = pick = scores.argmax()
        update = (covariance[pick] - past[:, pick] @ past) / np.sqrt(variances[pick])
        weighted = weights * update
        spread = covariance @ weighted - (past @ weighted) @ past
        gains -= update * (2 * spread - update * (update @ weighted))
        variances -= update**2
        updates[step] = update
    return picks
