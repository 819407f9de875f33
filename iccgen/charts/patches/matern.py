"""A Matérn 5/2 process, which stands in for the model because its gradient is cheap."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist

from iccgen.arrays import Floats

_BLOCK = 200  # samples at once, so that temporaries stay in the cache


@dataclass(frozen=True)
class Process:
    rate: float  # the reciprocal of the length scale, in device values
    noise: float  # a reading's variance, as a share of the colours'

    def covariance(self, first: Floats, second: Floats) -> tuple[Floats, Floats]:
        """The covariance, and its derivative by distance over that distance."""
        distance = self.rate * cdist(first, second)
        decay = np.exp(-distance)
        linear = (1 + distance) * decay
        return linear + distance**2 / 3 * decay, -(self.rate**2) / 3 * linear

    def pull(self, patches: Floats, samples: Floats, weights: Floats) -> Floats:
        """Half the gradient, by each patch, of the variance explained: Σ weight · kᵀ K⁻¹ k."""
        among, among_slope = self.covariance(patches, patches)
        inverse = np.linalg.inv(among + self.noise * np.eye(len(patches)))
        pull, overlap = np.zeros_like(patches), np.zeros_like(among)
        for start in range(0, len(samples), _BLOCK):
            block = slice(start, start + _BLOCK)
            across, across_slope = self.covariance(patches, samples[block])
            roots = np.sqrt(weights[block])
            shares = inverse @ across * roots
            pull += _outward(shares * roots * across_slope, patches, samples[block])
            overlap += shares @ shares.T
        return pull - _outward(overlap * among_slope, patches, patches)


# Chosen over a dozen simulated printers. A press is smoother than an RGB driver.
DRIVER, PRESS = Process(rate=3, noise=1e-4), Process(rate=2, noise=1e-3)


def _outward(factors: Floats, points: Floats, others: Floats) -> Floats:
    """For each point, Σ factor · (point - other)."""
    return factors.sum(1)[:, None] * points - factors @ others
