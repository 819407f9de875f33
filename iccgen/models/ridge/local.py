"""Local linear and ridge regression (equations 1 and 2)."""

import numpy as np
from scipy.sparse import csr_array

from iccgen.arrays import Floats
from iccgen.errors import SettingsError
from iccgen.models.ridge.neighborhoods import Neighborhoods
from iccgen.settings import Settings

_BATCH = 2**24  # queries × points at once; far outside the gamut, most points are neighbours
_FLAT = 1e-10  # a direction with less of a neighbourhood's variance than this gets no slope
_CORE = 0.15  # within this share of a neighbourhood's radius, points count about alike


def require_three_channels(device: Floats) -> None:
    if device.shape[1] != 3:
        raise SettingsError(
            f"the ridge method needs three channels, such as RGB, and these measurements have"
            f" {device.shape[1]}; use the rbf or rbf-ols method"
        )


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
    """A map from three inputs to any outputs, under the settings' neighbourhood and λ.

    The paper counts all neighbours alike. With `favor_nearest`, near ones count for more, so that
    the map passes through paper and black instead of cutting those corners.
    """

    def __init__(self, inputs: Floats, settings: Settings, *, favor_nearest: bool = False) -> None:
        self._favor_nearest = favor_nearest
        self._inputs = inputs
        self._settings = settings
        self._neighborhoods = Neighborhoods(inputs)

    def __call__(self, outputs: Floats, queries: Floats) -> Floats:
        """Estimates at the queries, given the outputs at the inputs."""
        settings = self._settings
        estimates = np.empty((len(queries), outputs.shape[1]))
        size = 1 + _BATCH // len(self._inputs)
        for start in range(0, len(queries), size):
            batch = queries[start : start + size]
            members = self._neighborhoods(batch, settings.neighborhood, settings.neighbors)
            estimates[start : start + size] = ridge_estimates(
                self._inputs, outputs, batch, self._weights(members, batch), settings.ridge
            )
        return estimates

    def _weights(self, members: csr_array, queries: Floats) -> csr_array:
        weights = members.astype(float)
        if self._favor_nearest:
            rows = np.repeat(np.arange(len(queries)), np.diff(weights.indptr))
            squares = ((self._inputs[weights.indices] - queries[rows]) ** 2).sum(1)
            farthest = np.maximum.reduceat(squares, weights.indptr[:-1])
            weights.data = (squares / farthest[rows] + _CORE**2) ** -2
        return weights
