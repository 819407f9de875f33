"""Orthogonal least squares: take the term that removes most error, project it out, and repeat.

Only inner products are needed, so this runs as a pivoted Cholesky factorisation, and a step costs
the same for any number of patches. Arrays lead with an axis of problems that share one choice of
terms: a single problem with three outputs, or three of one output if L*, a* and b* are weighted.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import solve_triangular

from iccgen.arrays import Floats, Indices

_DEPENDENT = 1e-11  # a term with less of its squared length left than this is mostly rounding


@dataclass(frozen=True, eq=False)
class Products:
    """Inner products of the terms with each other and with the targets."""

    gram: Floats  # (problems, terms, terms)
    moments: Floats  # (problems, terms, outputs)

    @classmethod
    def of(cls, terms: Floats, targets: Floats, weights: Floats | None) -> "Products":
        """`weights`, shaped as `targets`, multiply the errors."""
        if weights is None:
            return cls((terms.T @ terms)[None], (terms.T @ targets)[None])
        gram = [(scaled := terms * column[:, None]).T @ scaled for column in weights.T]
        return cls(np.array(gram), ((targets * weights**2).T @ terms)[..., None])

    def __sub__(self, other: "Products") -> "Products":
        return Products(self.gram - other.gram, self.moments - other.moments)


@dataclass(frozen=True, eq=False)
class Selection:
    order: Indices  # the chosen terms, first to last
    factors: Floats  # (problems, chosen, chosen), upper triangular: terms = orthonormal @ factor
    coefficients: Floats  # (problems, chosen, outputs), of the orthonormal terms
    forced: int  # how many of the first terms were taken without a choice

    @property
    def size(self) -> int:
        return len(self.order) - self.forced

    def first(self, size: int) -> "Selection":
        """The selection as it stood after `size` choices."""
        end = self.forced + size
        factors, coefficients = self.factors[:, :end, :end], self.coefficients[:, :end]
        return Selection(self.order[:end], factors, coefficients, self.forced)

    def predict(self, terms: Floats) -> Floats:
        weights = map(solve_triangular, self.factors, self.coefficients)
        return terms[:, self.order] @ np.hstack(list(weights))

    def predictions(self, terms: Floats) -> Floats:
        """The least-squares fit after each step, shaped (chosen, n, all outputs)."""
        steps = [
            solve_triangular(factor, terms[:, self.order].T, trans="T")[..., None] * scale[:, None]
            for factor, scale in zip(self.factors, self.coefficients)
        ]
        return np.concatenate(steps, -1).cumsum(0)


def select(products: Products, forced: int, clusters: Indices, limit: int) -> Selection:
    """Take the first `forced` terms, then up to `limit` others, at most one from each cluster."""
    gram, moments = products.gram, products.moments.copy()
    lengths = np.einsum("pii->pi", gram).copy()  # squared, of what is left of each term
    least = _DEPENDENT * lengths + np.finfo(float).tiny
    rows = np.empty((len(gram), forced + limit, gram.shape[1]))
    free = np.ones(gram.shape[1], bool)
    order: list[int] = []
    coefficients = []
    while limit:
        free &= (lengths > least).all(0)
        if not free.any():
            break
        if free[:forced].any():
            best = int(free.argmax())
        else:  # the paper's cosine, squared and summed over the outputs
            gains = (np.einsum("pto,pto->pt", moments, moments) / np.maximum(lengths, least)).sum(0)
            best = int(np.where(free, gains, -1).argmax())
            limit -= 1
        done, length = rows[:, : len(order)], np.sqrt(lengths[:, best, None])
        row = (gram[:, best] - (done[:, None, :, best] @ done)[:, 0]) / length
        rows[:, len(order)] = row
        coefficients.append(moments[:, best] / length)
        moments -= row[..., None] * coefficients[-1][:, None]
        lengths -= row**2
        free &= clusters != clusters[best]
        order.append(best)
    factors, taken = rows[:, : len(order), order], sum(term < forced for term in order)
    return Selection(np.array(order), factors, np.stack(coefficients, 1), taken)
