"""Readings as the fit sees them: repeats on one print are averaged into one sample."""

from dataclasses import dataclass
from itertools import combinations_with_replacement

import numpy as np

from iccgen.arrays import Floats, Indices
from iccgen.models.rbf.kernel import Kernel
from iccgen.models.repeats import average_repeats

MID_GREY = np.array([50.0, 0, 0])  # the prior mean: what is fitted is the difference from it
SHARED_NOISE = 0.2  # the part of the noise variance that repeats have in common, such as screening


@dataclass(frozen=True, eq=False)
class Samples:
    device: Floats
    lab: Floats
    counts: Indices
    sheets: Indices

    def __len__(self) -> int:
        return len(self.device)

    def subset(self, limit: int) -> "Samples":
        """At most `limit` samples, drawn by a hash of their device values.

        Leaving out a misread hardly changes the draw, and patches that prints share stay paired.
        """
        keys = np.sin(
            self.device @ np.random.default_rng(0).uniform(50, 100, self.device.shape[1]) + 1
        )
        rows = np.sort(np.argsort(keys * 1e4 % 1, kind="stable")[:limit])
        return Samples(self.device[rows], self.lab[rows], self.counts[rows], self.sheets[rows])

    @property
    def noise_shares(self) -> Floats:
        """Each sample's noise variance, as a share of one reading's."""
        return SHARED_NOISE + (1 - SHARED_NOISE) / self.counts

    def drift(self, kernel: Kernel) -> Floats:
        return drift_features(kernel, self.device, self.sheets, np.unique(self.sheets))

    def noise_variances(self, kernel: Kernel) -> Floats:
        return kernel.reading_variance(self.device, self.noise_shares)


def merge_repeats(device: Floats, lab: Floats, sheets: Indices) -> tuple[Samples, Indices]:
    """The samples, and the sample that each reading went into."""
    keys, means, rows = average_repeats(np.column_stack([device, sheets]), lab)
    return Samples(keys[:, :-1], means, np.bincount(rows), keys[:, -1].astype(int)), rows


def quadratic_terms(device: Floats) -> Floats:
    """The terms of a quadratic in the device values, each within -1 to 1: (n, terms)."""
    linear = [np.ones(len(device)), *(2 * device.T - 1)]
    return np.column_stack([a * b for a, b in combinations_with_replacement(linear, 2)])


def drift_features(kernel: Kernel, device: Floats, sheets: Indices, known: Indices) -> Floats:
    """A quadratic in the device values for each known print: (n, features), of unit prior weight.

    A single print has nothing to drift from, and gets none.
    """
    if len(known) < 2:
        return np.zeros((len(device), 0))
    quadratic = quadratic_terms(device)
    on_sheet = sheets[:, None, None] == known[:, None]
    features = (on_sheet * quadratic[:, None]).reshape(len(device), len(known) * quadratic.shape[1])
    return np.exp(kernel.parameters.drift) * features
