"""Local linear and ridge regression (equations 1 and 2)."""

import numpy as np
from scipy.sparse import csr_array

from iccgen.arrays import Floats
from iccgen.models.ridge.neighborhoods import Neighborhoods
from iccgen.settings import Settings

_BATCH = 2**23  # queries × points at once; far outside the gamut, most points are neighbours
_FLAT = 1e-10  # a direction with less of a neighbourhood's variance than this gets no slope


def ridge_estimates(
    inputs: Floats, outputs: Floats, queries: Floats, weights: csr_array, ridge: float
) -> Floats:
    """Each query's value on the plane fitted to the points in its row of `weights`.

    As in equation 2, the intercept is not penalised, and `ridge` is in the inputs' units, squared.
    """
    both = np.hstack([inputs, outputs])
    totals = weights.sum(1)[:, None]
    means = weights @ both / totals
    products = weights @ (inputs[:, :, None] * both[:, None]).reshape(len(both), -1)
    scatter = (
        products.reshape(len(queries), 3, -1) - (totals * means[:, :3])[..., None] * means[:, None]
    )
    inverse = np.linalg.pinv(scatter[..., :3] + ridge * np.eye(3), _FLAT, hermitian=True)
    return means[:, 3:] + ((queries - means[:, :3])[:, None] @ inverse @ scatter[..., 3:])[:, 0]


class LocalRegression:
    """A map from three inputs to any outputs, under the settings' neighbourhood and λ."""

    def __init__(self, inputs: Floats, settings: Settings) -> None:
        self._inputs = inputs
        self._settings = settings
        self._neighborhoods = Neighborhoods(inputs)

    def __call__(self, outputs: Floats, queries: Floats) -> Floats:
        """Estimates at the queries, given the outputs at the inputs."""
        estimates = np.empty((len(queries), outputs.shape[1]))
        size = max(_BATCH // len(self._inputs), 1)
        for start in range(0, len(queries), size):
            batch = queries[start : start + size]
            estimates[start : start + size] = ridge_estimates(
                self._inputs, outputs, batch, self._weights(batch), self._settings.ridge
            )
        return estimates

    def _weights(self, queries: Floats) -> csr_array:
        """The paper counts all neighbours alike."""
        rule, neighbors = self._settings.neighborhood, self._settings.neighbors
        return self._neighborhoods(queries, rule, neighbors).astype(float)
