"""Tuning the kernel by marginal likelihood, under the prior.

L*, a* and b* share one matrix K, and are correlated by a 3 × 3 matrix that has a closed form.
With the colours y whitened by it, and α = K⁻¹y, the cost and its derivatives are

    cost     = 3/2 log det K + 1/2 y·α
    gradient = 1/2 Σ (3 K⁻¹ - α αᵀ) ∘ K'
    Hessian  ≈ 1/2 (K'α)ᵀ K⁻¹ (K'α)

The last is the "average information" of variance-component estimation. It costs little more than
the gradient, and Newton's method with it needs about six steps.
"""

from dataclasses import replace

import numpy as np

from iccgen.arrays import Floats
from iccgen.models.rbf.algebra import cholesky, inverse, solve
from iccgen.models.rbf.kernel import Kernel, blocks
from iccgen.models.rbf.prior import prior_precision, typical_kernel
from iccgen.models.rbf.samples import MID_GREY, Samples, drift_features

_SAMPLES = 600  # more changes held-out error by under 1%, and costs their cube
_MOST_STEPS = 12
_ENOUGH = 1.0  # a gain in log likelihood that the data cannot tell from none
_LONGEST_STEP = 1.0  # in any logarithm
_RETREAT = 0.35  # what is left of a step that made things worse


def tune(start: Kernel, samples: Samples) -> Kernel:
    samples = samples.subset(_SAMPLES)
    typical, precision = typical_kernel(start.space).parameters.flat(), prior_precision(start)

    def kernel_at(flat: Floats) -> Kernel:
        return replace(start, parameters=start.parameters.refilled(flat))

    best, lowest, step = start.parameters.flat(), np.inf, np.zeros_like(typical)
    for _ in range(_MOST_STEPS):
        likelihood = Likelihood(kernel_at(best + step), samples)
        stray = best + step - typical
        cost = likelihood.cost + stray @ precision @ stray / 2
        if cost > lowest:
            step *= _RETREAT
            continue
        best, lowest = best + step, cost
        gradient, hessian = likelihood.derivatives()
        gradient += precision @ stray
        step = -np.linalg.solve(hessian + precision, gradient)
        gain = -gradient @ step / 2
        step /= max(1, np.abs(step).max() / _LONGEST_STEP)
        if gain < _ENOUGH:
            return kernel_at(best + step)
    return kernel_at(best)


def whitening(scatter: Floats) -> Floats:
    """The matrix, of determinant 1, that makes colours with this 3 × 3 scatter uncorrelated."""
    root = np.linalg.cholesky(scatter + 0.01 * np.trace(scatter) * np.eye(3) + 1e-12 * np.eye(3))
    return np.linalg.inv(root).T * np.linalg.det(root) ** (1 / 3)


class Likelihood:
    """How badly a kernel explains the samples."""

    def __init__(self, kernel: Kernel, samples: Samples) -> None:
        self.kernel, self.samples = kernel, samples
        self.curved = curved = kernel.curved(samples.device)
        self.blocks = list(blocks(len(samples), len(samples)))
        self.terms = [
            np.vstack(
                [kernel.term_covariance(term, curved[:, rows], curved) for rows in self.blocks]
            )
            for term in range(len(kernel.terms))
        ]
        sheets = samples.sheets
        self.drift = drift_features(kernel, samples.device, sheets, np.unique(sheets))
        matrix = self.drift @ self.drift.T
        for term in self.terms:
            matrix += term
        self.factor = cholesky(matrix, samples.noise_variances(kernel))
        colors = samples.lab - MID_GREY
        weights = solve(self.factor, colors)
        whiten = whitening(colors.T @ weights)
        self.weights = weights @ whiten
        misfit = np.vdot(colors @ whiten, self.weights)
        self.cost = 3 * np.log(self.factor.diagonal()).sum() + misfit / 2

    def derivatives(self) -> tuple[Floats, Floats]:
        """The cost's gradient and approximate Hessian, by the flattened parameters."""
        kernel, weights, parameters = self.kernel, self.weights, self.kernel.parameters
        count = len(parameters.flat())
        slots = parameters.refilled(np.arange(count))
        precision = inverse(self.factor)
        surprise = 3 * precision - weights @ weights.T
        gradient, pulls = np.zeros(count), np.zeros((count, *weights.shape))  # pulls are K'α
        curves = [
            kernel.curve_gradient(*each) for each in enumerate(kernel.inputs(self.samples.device))
        ]
        for term, (basis, inputs) in enumerate(kernel.terms):
            cast = surprise.astype(basis.precision, copy=False)
            gradient[slots.amplitudes[term]] = np.vdot(cast, self.terms[term])
            pulls[slots.amplitudes[term]] = 2 * self.terms[term] @ weights.astype(basis.precision)
            for index in range(inputs):
                own = np.r_[slots.rates[term, index], slots.bends[index]]
                slope, pull = self._by_input(term, curves[index] * kernel.rates[term, index], cast)
                gradient[own] += slope
                pulls[own] += pull

        noise = np.exp(2 * parameters.noise) * self.samples.noise_shares
        gradient[slots.noise] = surprise.diagonal() @ noise
        pulls[slots.noise] = 2 * noise[:, None] * weights
        gradient[slots.drift] = np.vdot(surprise @ self.drift, self.drift)
        pulls[slots.drift] = 2 * self.drift @ (self.drift.T @ weights)

        pulls = pulls.transpose(0, 2, 1).reshape(-1, len(weights))
        hessian = pulls.reshape(count, -1) @ (pulls @ precision).reshape(count, -1).T / 2
        return gradient, hessian

    def _by_input(self, term: int, moves: Floats, surprise: Floats) -> tuple[Floats, Floats]:
        """Gradient and pulls for the parameters that move the samples along one input.

        `moves` has a row for each. The first is for the log rate, so it is also their positions.
        """
        basis, weights = self.kernel.terms[term].basis, self.weights
        positions = moves[0].astype(basis.precision)
        moved = (moves.T[:, :, None] * weights[:, None]).reshape(len(weights), -1)
        loads = np.hstack([weights, moved]).astype(basis.precision)
        forces, products = np.empty(len(weights)), np.empty_like(loads)
        for rows in self.blocks:
            slopes = basis.log_slope(positions[rows, None] - positions)
            slopes *= self.terms[term][rows]
            forces[rows] = np.vecdot(surprise[rows], slopes)
            products[rows] = slopes @ loads
        by_others = products[:, 3:].reshape(len(weights), -1, 3).transpose(1, 0, 2)
        return moves @ forces, moves[:, :, None] * products[:, :3] - by_others
