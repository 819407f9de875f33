"""The fitted model."""

from collections.abc import Sequence

import numpy as np

from iccgen.arrays import Floats, Indices
from iccgen.device import DeviceSpace
from iccgen.models.rbf.algebra import times_lower
from iccgen.models.rbf.grid import sum_on_grid
from iccgen.models.rbf.kernel import Kernel, blocks
from iccgen.models.rbf.posterior import condition
from iccgen.models.rbf.prior import typical_kernel
from iccgen.models.rbf.samples import MID_GREY, drift_features, merge_repeats
from iccgen.models.rbf.tuning import tune
from iccgen.models.regression import Regression

_PREDICTION_BLOCK = 1_000_000  # matrix entries held at once


class RbfModel(Regression):
    """A Gaussian process with a given kernel. It predicts the mean of the prints it was fitted to.

    In `held_out_lab`, a patch's repeats on the same print are left out with it, so the error is
    that of a colour that the chart does not have. It includes that print's drift.
    """

    def __init__(self, kernel: Kernel, device: Floats, lab: Floats, sheets: Indices) -> None:
        samples, rows = merge_repeats(device, lab, sheets)
        self.kernel = kernel
        self._sheets = np.unique(sheets)
        self._posterior = posterior = condition(kernel, samples)
        self.held_out_lab = (samples.lab - posterior.residuals)[rows]
        variances = posterior.residual_variances - samples.noise_variances(kernel)
        self.held_out_variance = variances[rows]

    @property
    def noise_variance(self) -> float:
        """Of one reading of a mid-tone, in squared Lab units."""
        return float(self.kernel.reading_variance(np.full((1, self.kernel.space.size), 0.5))[0])

    def predict(self, device: Floats) -> Floats:
        centers, weights = self._posterior.centers, self._posterior.weights
        lab = np.empty((len(device), 3))
        for rows in blocks(len(device), len(centers), _PREDICTION_BLOCK):
            lab[rows] = MID_GREY + self.kernel.covariance(device[rows], centers) @ weights
        return lab

    def predict_grid(self, axes: Sequence[Floats]) -> Floats:
        posterior = self._posterior
        return MID_GREY + sum_on_grid(self.kernel, posterior.centers, posterior.weights, axes)

    def drift(self, device: Floats, sheets: Indices) -> Floats:
        """How far the given prints are from `predict` at these device values, in Lab."""
        features = drift_features(self.kernel, device, sheets, self._sheets)
        return features @ self._posterior.drift_weights

    def covariance(self, first: Floats, second: Floats) -> Floats:
        """Between the errors of `predict` at two sets of device values, in squared Lab units."""
        explained = self._explained(first).T @ self._explained(second)
        return self.kernel.covariance(first, second) - explained

    def variance(self, device: Floats) -> Floats:
        """The diagonal of `covariance(device, device)`."""
        variance = self.kernel.variance(device)
        for rows in blocks(len(device), len(self._posterior.centers), _PREDICTION_BLOCK):
            variance[rows] -= (self._explained(device[rows]) ** 2).sum(0)
        return np.maximum(variance, 0)

    def _explained(self, device: Floats) -> Floats:
        posterior = self._posterior
        return times_lower(posterior.root, self.kernel.covariance(device, posterior.centers).T)


def fit_rbf(
    space: DeviceSpace, device: Floats, lab: Floats, *, sheets: Indices | None = None
) -> RbfModel:
    """Tune a kernel to the patches, and fit it. `sheets` says which print each patch is from."""
    sheets = np.zeros(len(device), int) if sheets is None else sheets
    kernel = tune(typical_kernel(space), merge_repeats(device, lab, sheets)[0])
    return RbfModel(kernel, device, lab, sheets)
