"""Refusing colours that do not belong to their device values, or to one printer.

The model would fit swapped or inverted channels as readily as right ones, so their checks use stiff
polynomials and what is known of inks.
"""

import numpy as np
from scipy.linalg import orth

from iccgen.arrays import Floats, Indices, Mask
from iccgen.color.difference import delta_e
from iccgen.device import DeviceSpace
from iccgen.errors import MeasurementError
from iccgen.models.rbf import RbfModel
from iccgen.models.rbf.samples import quadratic_terms

# The direction in Lab in which each ink moves the colour, alike on inkjets and presses.
_CYAN, _MAGENTA, _YELLOW = (-0.43, -0.65, -0.63), (-0.43, 0.87, -0.25), (-0.1, -0.2, 0.97)
_INKS = {"RGB": [_CYAN, _MAGENTA, _YELLOW], "CMYK": [_CYAN, _MAGENTA, _YELLOW, (-1, 0, 0)]}
_SAME_INK = 0.85  # the cosine between two directions; real inks are over 0.95
_UNRELATED = 0.8  # of the colours' variance, left by the plane; on real charts it is under 0.3
_BETTER_ORDER = 0.6  # of the squared misfit, left when a run of readings is moved by a row
_LONG_RUN = 0.2  # of the chart: shorter ones can be left out as strips
_MOST_DRIFT = 2.5  # median ΔE00 between prints, as for the patches that files share
_FAR, _FAR_TIMES_MEDIAN = 15.0, 5.0  # in Lab units; on real charts only a few extremes pass both
_GROSS = 2.5  # times as far; real charts reach 1.9
_REWEIGHTINGS = 8


def check_belonging(space: DeviceSpace, device: Floats, lab: Floats) -> None:
    ink = space.ink(device)
    effects, unexplained = _plane(ink, lab)
    if space.size > 1:  # on a single ramp, a shift looks like another tone curve
        _check_order(ink, lab)
    if unexplained > _UNRELATED:
        raise MeasurementError(
            "the colours do not belong to the device values: the readings are of another chart, "
            "or in another order; check that the chart file is the one that was printed, and "
            "that its pages and strips were read in order"
        )
    _check_channels(space, effects)


def check_prints_alike(model: RbfModel, device: Floats, lab: Floats, sheets: Indices) -> None:
    """Refuse a print that is far from the largest one, even if they share no patch."""
    largest = int(np.bincount(sheets).argmax())
    on_largest = (
        lab - model.drift(device, sheets) + model.drift(device, np.full_like(sheets, largest))
    )
    gaps = delta_e(lab, on_largest)
    for sheet in np.unique(sheets).tolist():
        gap = np.median(gaps[sheets == sheet])
        if gap > _MOST_DRIFT:
            first, second = sorted([largest + 1, sheet + 1])
            raise MeasurementError(
                f"prints {first} and {second}, in the order of the files, are of different papers, "
                f"printers or print settings: their colours are typically {gap:.1f} ΔE00 apart; "
                "give only files of one printer and paper"
            )


def far_from_any_printer(device: Floats, lab: Floats, *, alarmed: bool) -> Mask:
    """Readings that a robust quadratic misses by far, which is reason to doubt them.

    The model can bend to a whole region of wrong readings, as two swapped strips make on a chart
    that is not shuffled. A quadratic cannot. Unless other misreads have `alarmed` the caller, one
    miss must be gross for any to count, so that a clean chart is fitted only once.
    """
    terms, weights = quadratic_terms(device), np.ones((len(device), 1))
    for _ in range(_REWEIGHTINGS):  # towards the least sum of distances
        fitted = terms @ np.linalg.lstsq(terms * weights, lab * weights)[0]
        misses = np.linalg.norm(lab - fitted, axis=1)
        weights = misses.clip(1)[:, None] ** -0.5
    far = max(_FAR, _FAR_TIMES_MEDIAN * float(np.median(misses)))
    return (misses > far) & (alarmed or misses.max() > _GROSS * far)


def _plane(ink: Floats, lab: Floats) -> tuple[Floats, float]:
    """Each ink's mean effect on Lab, and the share of the variance that those leave."""
    ink, lab = ink - ink.mean(0), lab - lab.mean(0)
    effects = np.linalg.lstsq(ink, lab)[0]
    return effects, float((((lab - ink @ effects) ** 2).sum() + 1) / ((lab**2).sum() + 1))


def _check_order(ink: Floats, lab: Floats) -> None:
    """Refuse a long run of readings that are a row out of step."""
    basis = orth(quadratic_terms(ink))

    def misfits(readings: Floats, fitted_to: Floats) -> Floats:
        return ((readings - basis @ (basis.T @ fitted_to)) ** 2).sum(1)

    for shift, fault in (1, "early"), (-1, "late"):
        moved = np.roll(lab, shift, axis=0)
        for majority in moved, lab:  # the run may be most of the chart, or the lesser part
            gains = np.r_[0, (misfits(lab, majority) - misfits(moved, majority)).cumsum()]
            stop = int((gains - np.minimum.accumulate(gains)).argmax())
            start = int(gains[: stop + 1].argmin())
            mended = np.vstack([lab[:start], moved[start:stop], lab[stop:]])
            better = misfits(mended, mended).sum() < _BETTER_ORDER * misfits(lab, lab).sum()
            if better and stop - start > _LONG_RUN * len(lab):
                raise MeasurementError(
                    f"from about row {start + 1} to {stop}, the readings are one row {fault} for "
                    "their device values: a patch was skipped or read twice; measure the chart "
                    "again, or correct the patch IDs"
                )


def _check_channels(space: DeviceSpace, effects: Floats) -> None:
    if effects[:, 0].sum() > 0:
        raise MeasurementError(
            "the device values seem inverted: more ink reads lighter; in "
            f"{space.name}, blank paper is {'the full value' if space.additive else '0'} on every "
            "channel, so check the chart file's scale, and that the chart was not read backwards"
        )
    if space.name not in _INKS:
        return
    lengths = np.linalg.norm(effects, axis=1, keepdims=True).clip(1e-9)
    cosines = effects / lengths @ np.transpose(_INKS[space.name])
    acts_as = np.abs(cosines).argmax(1)
    likeness = cosines[np.arange(space.size), acts_as]
    if len(set(acts_as)) < space.size or np.abs(likeness).min() < _SAME_INK:
        return  # not the usual inks, so nothing is known of them
    faults = [
        f"{name} prints as {'inverted ' * int(cosine < 0)}{space.channels[other]}"
        for name, other, cosine in zip(space.channels, acts_as, likeness)
        if space.channels[other] != name or cosine < 0
    ]
    if faults:
        raise MeasurementError(
            f"the channels seem swapped or inverted ({', '.join(faults)}); check the order of "
            "the device columns, and of the inks in the printer"
        )
