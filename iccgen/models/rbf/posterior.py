"""Solving for the weights of the basis functions, and for leave-one-out errors with them."""

from dataclasses import dataclass

import numpy as np

from iccgen.arrays import Floats
from iccgen.models.rbf.algebra import cholesky, inverse_factor, solve, times_lower
from iccgen.models.rbf.kernel import Kernel, blocks
from iccgen.models.rbf.samples import MID_GREY, Samples

_MOST_EXACT = 5500  # samples: their matrix takes 240 MB
_SPARSE_WORK = 4.5e10  # past that, samples × centres²: about five seconds, whatever the chart
_LARGE_BLOCK = 4_000_000  # matrix entries: enough for matrix products to run at full speed


@dataclass(frozen=True, eq=False)
class Posterior:
    centers: Floats  # (m, channels)
    weights: Floats  # (m, 3)
    drift_weights: Floats  # (features, 3)
    root: Floats  # (m, m) lower triangular: |root @ k(centers, x)|² is the variance explained at x
    residuals: Floats  # (samples, 3) each sample less what the others predict for it
    residual_variances: Floats  # (samples,)


def condition(kernel: Kernel, samples: Samples) -> Posterior:
    return (_exact if len(samples) <= _MOST_EXACT else _sparse)(kernel, samples)


def _exact(kernel: Kernel, samples: Samples) -> Posterior:
    """A centre on every sample. Leaving sample i out gives a residual of α_i / (K⁻¹)_ii."""
    matrix, drift = kernel.covariance(samples.device, samples.device), samples.drift(kernel)
    if drift.size:
        matrix += drift @ drift.T
    factor = cholesky(matrix, samples.noise_variances(kernel))
    weights = solve(factor, samples.lab - MID_GREY)
    root = inverse_factor(factor)
    variances = 1 / np.vecdot(root.T, root.T)
    residuals = weights * variances[:, None]
    return Posterior(samples.device, weights, drift.T @ weights, root, residuals, variances)


def _sparse(kernel: Kernel, samples: Samples) -> Posterior:
    """Fewer centres than samples, so a ridge regression on all of the samples.

    What the centres cannot express at a sample counts as noise there (the "FITC" approximation).
    """
    chosen = samples.subset(int(np.sqrt(_SPARSE_WORK / len(samples))))
    centers, drift = chosen.device, samples.drift(kernel)
    root = inverse_factor(
        cholesky(kernel.covariance(centers, centers), kernel.least_noise(centers))
    )
    features = np.empty((len(samples), len(centers) + drift.shape[1]))
    bases, features[:, len(centers) :] = features[:, : len(centers)], drift
    parts = list(blocks(len(samples), len(centers), _LARGE_BLOCK))
    for rows in parts:
        bases[rows] = times_lower(root, kernel.covariance(samples.device[rows], centers).T).T
    missed = np.maximum(kernel.variance(samples.device) - np.vecdot(bases, bases), 0)
    noise = np.sqrt(samples.noise_variances(kernel) + missed)[:, None]
    features /= noise
    colors = (samples.lab - MID_GREY) / noise

    factor = cholesky(features.T @ features, 1.0)
    coefficients = solve(factor, features.T @ colors)
    spread = inverse_factor(factor)
    leverage = np.hstack([(times_lower(spread, features[rows].T) ** 2).sum(0) for rows in parts])
    residuals = noise * (colors - features @ coefficients) / (1 - leverage[:, None])
    weights, drift_weights = root.T @ coefficients[: len(centers)], coefficients[len(centers) :]

    # For variances, only the centres count as measured, which errs on the high side.
    root = _exact(kernel, chosen).root
    variances = noise[:, 0] ** 2 / (1 - leverage)
    return Posterior(centers, weights, drift_weights, root, residuals, variances)
