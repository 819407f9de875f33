"""What printers are like before one is measured: where tuning starts, and how far it may stray."""

import numpy as np
from scipy.linalg import block_diag

from iccgen.arrays import Floats
from iccgen.device import DeviceSpace
from iccgen.models.rbf.bases import Gaussian, Matern
from iccgen.models.rbf.kernel import CURVE_DEGREE, Kernel, Parameters, Term, has_creases

# Standard deviations of the logarithms, about their typical values.
_AMPLITUDE_SPREAD = 1.0
_RATE_SPREAD = 0.7
_BEND_SPREAD = 0.3 / np.sqrt(np.arange(1, CURVE_DEGREE + 1))
_NOISE_SPREAD = 1.5
_DRIFT_SPREAD = 1.0
_LIKENESS = 0.6  # the correlation between one printer's channels, in rates and in curves


def typical_kernel(space: DeviceSpace) -> Kernel:
    """The kernel of a typical printer, with no data."""
    size = space.size
    if has_creases(space):
        terms = (Term(Gaussian(), 3), Term(Matern(), 6), Term(Matern(), 6))
        amplitudes = [35, 4, 0.7]
        rates = np.repeat([[1.0], [1.3], [5.0]], 6, axis=1)
    else:
        terms = (Term(Gaussian(), size), Term(Matern(), size))
        amplitudes = [35, 1.0]
        rates = np.repeat([[1.0], [3.0]], size, axis=1)
    bends = np.zeros((rates.shape[1], CURVE_DEGREE))
    parameters = Parameters(np.log(amplitudes), np.log(rates), bends, np.log([0.25]), np.log([0.5]))
    return Kernel(space, terms, parameters)


def prior_precision(kernel: Kernel) -> Floats:
    """The inverse covariance, among printers, of the flattened parameters."""
    terms, inputs = kernel.parameters.rates.shape
    alike = np.eye(inputs)
    channels = slice(kernel.space.size)
    alike[channels, channels] = _LIKENESS + (1 - _LIKENESS) * alike[channels, channels]
    covariance = block_diag(
        _AMPLITUDE_SPREAD**2 * np.eye(terms),
        _RATE_SPREAD**2 * np.kron(np.eye(terms), alike),
        np.kron(alike, np.diag(_BEND_SPREAD**2)),
        np.diag([_NOISE_SPREAD**2, _DRIFT_SPREAD**2]),
    )
    return np.linalg.inv(covariance)
