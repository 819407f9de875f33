"""How alike two patches' colours are expected to be, given their device values.

    k(x, x') = Σ over terms of  amplitude² · basis(rates · (curves(x) - curves(x')))

The inputs are the amounts of ink. An RGB driver's separation has creases along the grey axis and
between hue sectors, so for RGB the same three amounts, sorted, are inputs too.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from iccgen.arrays import Floats
from iccgen.device import DeviceSpace
from iccgen.models.rbf.bases import Basis

CURVE_DEGREE = 5
_KNOTS = np.linspace(0, 1, 256)
# Chebyshev polynomials bend most near paper and solid, as ink curves do.
_CURVE_SHAPES = np.cos(np.arccos(_KNOTS[1:] + _KNOTS[:-1] - 1) * np.c_[: CURVE_DEGREE + 1])
_BLOCK = 40_000  # matrix entries worked on at once, so that temporaries stay in the cache
_LEAST_NOISE = 0.01  # measurements are rounded to about this
_ROUNDING = 5e-5  # of a single-precision term's variance: keeps the matrix positive definite


class Term(NamedTuple):
    basis: Basis
    inputs: int  # it sees this many of the inputs, from the first


class Parameters(NamedTuple):
    """Everything that is tuned. All are logarithms, so any value is valid."""

    amplitudes: Floats  # (terms,) in Lab units
    rates: Floats  # (terms, inputs) reciprocals of length scales
    bends: Floats  # (inputs, CURVE_DEGREE) Chebyshev coefficients of each curve's log slope
    noise: Floats  # (1,) of one reading, in Lab units
    drift: Floats  # (1,) between prints, in Lab units

    def flat(self) -> Floats:
        return np.concatenate([part.ravel() for part in self])

    def refilled(self, flat: Floats) -> "Parameters":
        pieces = np.split(flat, np.cumsum([part.size for part in self])[:-1])
        return Parameters(*(piece.reshape(part.shape) for piece, part in zip(pieces, self)))


def has_creases(space: DeviceSpace) -> bool:
    return space.additive and space.size == 3


def blocks(rows: int, columns: int, entries: int = _BLOCK) -> Iterator[slice]:
    step = max(entries // columns, 8)
    return (slice(start, start + step) for start in range(0, rows, step))


@dataclass(frozen=True, eq=False)
class Kernel:
    space: DeviceSpace
    terms: tuple[Term, ...]
    parameters: Parameters

    @cached_property
    def term_variances(self) -> list[float]:
        return np.exp(2 * self.parameters.amplitudes).tolist()

    @cached_property
    def rates(self) -> Floats:
        return np.exp(self.parameters.rates)

    @property
    def noise_variance(self) -> float:
        """Of one reading, in squared Lab units."""
        return float(np.exp(2 * self.parameters.noise[0])) + self.least_variance

    @property
    def least_variance(self) -> float:
        single = [term.basis.precision is np.float32 for term in self.terms]
        return _LEAST_NOISE**2 + _ROUNDING * float(np.dot(single, self.term_variances))

    def inputs(self, device: Floats) -> Floats:
        """Shaped (inputs, n)."""
        ink = self.space.ink(np.asarray(device, float)).T
        return np.vstack([ink, np.sort(ink, 0)]) if has_creases(self.space) else ink

    def curve(self, index: int, values: Floats) -> Floats:
        return np.interp(values, _KNOTS, self._curve_tables[index, 0])

    def curve_gradient(self, index: int, values: Floats) -> Floats:
        """The curve, then its derivative by each bend: (1 + CURVE_DEGREE, n)."""
        return np.array([np.interp(values, _KNOTS, table) for table in self._curve_tables[index]])

    def curved(self, device: Floats) -> Floats:
        """The inputs through their curves, shaped (inputs, n)."""
        return np.array([self.curve(i, values) for i, values in enumerate(self.inputs(device))])

    def term_covariance(self, index: int, first: Floats, second: Floats) -> Floats:
        """One term, between points that have been through the curves."""
        basis, inputs = self.terms[index]
        rates = self.rates[index, :inputs, None]
        values = basis.between(first[:inputs] * rates, second[:inputs] * rates)
        values *= self.term_variances[index]
        return values

    def covariance(self, first: Floats, second: Floats) -> Floats:
        """Between the colours at two sets of device values: (n, m), in squared Lab units."""
        first, second = self.curved(first), self.curved(second)
        total = np.zeros((first.shape[1], second.shape[1]))
        for rows in blocks(len(total), max(total.shape[1], 1)):
            for index in range(len(self.terms)):
                total[rows] += self.term_covariance(index, first[:, rows], second)
        return total

    def variance(self, device: Floats) -> Floats:
        """The diagonal of `covariance(device, device)`."""
        return np.full(len(device), sum(self.term_variances))

    @cached_property
    def _curve_tables(self) -> Floats:
        slopes = np.exp(self.parameters.bends @ _CURVE_SHAPES[1:])
        rises = slopes[:, None] * _CURVE_SHAPES * _KNOTS[1]
        return np.pad(rises.cumsum(-1), ((0, 0), (0, 0), (1, 0)))
