"""Refusing colours that do not belong to their device values.

The model would fit swapped or inverted channels as readily as right ones, so these checks use stiff
polynomials and what is known of inks.
"""

import numpy as np
from scipy.linalg import orth

from iccgen.arrays import Floats
from iccgen.device import DeviceSpace
from iccgen.errors import MeasurementError
from iccgen.models.rbf.samples import quadratic_terms

# The direction in Lab in which each ink moves the colour, alike on inkjets and presses.
_CYAN, _MAGENTA, _YELLOW = (-0.43, -0.65, -0.63), (-0.43, 0.87, -0.25), (-0.1, -0.2, 0.97)
_INKS = {"RGB": [_CYAN, _MAGENTA, _YELLOW], "CMYK": [_CYAN, _MAGENTA, _YELLOW, (-1, 0, 0)]}
_SAME_INK = 0.85  # the cosine between two directions; real inks are over 0.95
_UNRELATED = 0.8  # of the colours' variance, left by the plane; on real charts it is under 0.3
_BETTER_ORDER = 0.6  # of the squared misfit, left when a run of readings is moved by a row
_LONG_RUN = 0.2  # of the chart: shorter ones can be left out as strips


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
