"""The whole fit: cluster, cross-validate the width and the number of centres, select and solve."""

from dataclasses import dataclass

import numpy as np

from iccgen.arrays import Floats, Indices, Mask
from iccgen.color.difference import local_metric
from iccgen.errors import SettingsError
from iccgen.models.folds import average_repeats, folds
from iccgen.models.ols.basis import KERNELS, Basis, lbg_centers
from iccgen.models.ols.norms import fit_weights
from iccgen.models.ols.selection import Products, select
from iccgen.models.regression import Regression
from iccgen.settings import Settings

_WIDTHS = (0.05, 0.1, 0.2, 0.3, 0.45, 0.7, 1.0, 1.5, 2.2)
_FIRST_WIDTH = 4  # where in that list the search starts
_CLUSTERS_A_PATCH = 0.6
_MOST_CLUSTERS = 800  # time grows with the cube of this
_BATCH = 2048  # rows to predict at once, so that their terms stay in the cache


class OlsModel(Regression):
    def __init__(self, basis: Basis, weights: Floats, held_out_lab: Floats) -> None:
        self.basis = basis
        self.weights = weights
        self.held_out_lab = held_out_lab

    def predict(self, device: Floats) -> Floats:
        batches = np.array_split(device, 1 + len(device) // _BATCH)
        return np.vstack([self.basis(batch) @ self.weights for batch in batches])


@dataclass(frozen=True, eq=False)
class _Trial:
    """One width, cross-validated. Every fold chooses its own terms."""

    basis: Basis
    error: float
    held_out_lab: Floats
    terms: Indices  # as chosen on all patches
    fold_terms: list[Indices]


def fit_ols(device: Floats, lab: Floats, settings: Settings) -> OlsModel:
    """Fit Lab, shaped (n, 3), to device values shaped (n, channels)."""
    device, lab, rows = average_repeats(device, lab)
    search = _Search(device, lab, settings)
    best = search.best_trial()
    terms, held_out = best.basis(device), best.held_out_lab

    def solve(chosen: Indices, training: Mask) -> Floats:
        emphasis = None if search.emphasis is None else search.emphasis[training]
        return fit_weights(terms[np.ix_(training, chosen)], lab[training], settings.norm, emphasis)

    if settings.norm != "l2":
        for fold, chosen in zip(search.folds, best.fold_terms):
            held_out[fold] = terms[np.ix_(fold, chosen)] @ solve(chosen, ~fold)
    weights = np.zeros((terms.shape[1], 3))
    weights[best.terms] = solve(best.terms, np.ones(len(device), bool))
    affine = best.basis.affine_terms
    radial = best.terms[best.terms >= affine]
    kept = np.concatenate([np.arange(affine), radial])
    return OlsModel(best.basis.subset(radial - affine), weights[kept], held_out[rows])


class _Search:
    def __init__(self, device: Floats, lab: Floats, settings: Settings) -> None:
        most = len(device) - device.shape[1] - 1
        if (settings.centers or 1) > most:
            raise SettingsError(
                f"{len(device)} different patches can fit at most {max(most, 0)} centers,"
                f" not {settings.centers or 1}; ask for fewer, or measure more"
            )
        self._device, self._lab, self._settings = device, lab, settings
        count = min(round(_CLUSTERS_A_PATCH * len(device)), _MOST_CLUSTERS)
        self._centers = lbg_centers(device, max(count, settings.centers or 1))
        self.folds = folds(len(device))
        self.emphasis = None
        if settings.selection == "ciede2000":  # ΔE00 for a unit step in L*, in a* and in b*
            self.emphasis = np.linalg.norm(local_metric(lab), axis=1)

    def best_trial(self) -> _Trial:
        """Walk the widths, either way, for as long as the held-out error falls."""
        if self._settings.kernel_width or self._settings.kernel == "thin-plate":
            return self._trial(self._settings.kernel_width or 1.0)
        first = best = self._trial(_WIDTHS[_FIRST_WIDTH])
        for widths in _WIDTHS[_FIRST_WIDTH - 1 :: -1], _WIDTHS[_FIRST_WIDTH + 1 :]:
            for width in widths:
                trial = self._trial(width)
                if trial.error >= best.error:
                    break
                best = trial
            if best is not first:
                break
        return best

    def _trial(self, width: float) -> _Trial:
        lab, emphasis, count = self._lab, self.emphasis, len(self._centers)
        names = KERNELS if self._settings.kernel == "per-cluster" else [self._settings.kernel]
        kernels = tuple(name for name in names for _ in range(count))
        basis = Basis(np.tile(self._centers, (len(names), 1)), kernels, width)
        affine = basis.affine_terms
        clusters = np.concatenate([np.arange(-affine, 0), np.arange(len(kernels)) % count])
        terms = basis(self._device)
        # Wide kernels are nearly affine. Taking that part off first leaves digits for the rest.
        plane = terms[:, :affine]
        terms[:, affine:] -= plane @ (np.linalg.pinv(plane) @ terms[:, affine:])

        whole = Products.of(terms, lab, emphasis)
        limit = self._settings.centers or count
        paths, orders = [], []
        errors = np.zeros(limit + 1)  # by number of centres
        for fold in self.folds:
            scale = None if emphasis is None else emphasis[fold]
            selection = select(
                whole - Products.of(terms[fold], lab[fold], scale), affine, clusters, limit
            )
            start = (selection.order < affine).sum() - 1
            steps = np.minimum(start + np.arange(limit + 1), len(selection.order) - 1)
            predicted = selection.predictions(terms[fold])[steps]
            misses = (predicted - lab[fold]) * (1 if scale is None else scale)
            errors += np.linalg.norm(misses, axis=-1).sum(1)
            paths.append(predicted.astype(np.float32))
            orders.append((selection.order, steps))
        size = self._settings.centers or int(errors[1:].argmin()) + 1
        held_out = np.empty_like(lab)
        for fold, path in zip(self.folds, paths):
            held_out[fold] = path[size]
        fold_terms = [order[: steps[size] + 1] for order, steps in orders]
        chosen = select(whole, affine, clusters, size).order
        return _Trial(basis, errors[size], held_out, chosen, fold_terms)
