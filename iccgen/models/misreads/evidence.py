"""How far each reading is from what the other patches predict, and whether that is too far."""

from dataclasses import dataclass

import numpy as np

from iccgen.arrays import Floats, Indices, Mask
from iccgen.color.difference import delta_e, local_metric
from iccgen.models.misreads.corners import corner_allowance, is_dirty_paper
from iccgen.models.rbf import RbfModel

_UNUSUAL = 4.5  # times the median miss, in lightness, chroma and hue, for a patch as well supported
_UNUSUAL_IF_REPEATED = 12.0  # when a repeat reads the same
_FEW_PATCHES = 20  # on a chart this small those limits double, since its medians are rough
# One gross misread on the gamut's edge can teach the kernel that the edge is uncertain.
_GROSS, _GROSS_DELTA_E = 20.0, 15.0  # times the median error, and at least this
# Clean charts miss by nearly this much where a driver's separation kinks, mostly in the shadows.
_LEAST_DELTA_E, _LEAST_DISTANCE = 3.0, 4.0  # CIEDE2000, and straight-line Lab
_LEAST_MISS = 0.01  # stands in for the median on noise-free data


@dataclass(frozen=True, eq=False)
class Evidence:
    """One row a reading, whether or not the model was fitted to it."""

    lab: Floats
    expected_lab: Floats  # predicted without that reading
    errors: Floats  # CIEDE2000 between the two
    usual_errors: Floats  # the median error, scaled to how well the other patches support this one
    suspect: Mask


def weigh(model: RbfModel, kept: Mask, device: Floats, lab: Floats, sheets: Indices) -> Evidence:
    """`model` was fitted to the kept rows."""
    drift = model.drift(device, sheets)
    expected, variance = np.empty_like(lab), np.empty(len(lab))
    expected[kept], variance[kept] = model.held_out_lab, model.held_out_variance
    expected[~kept] = model.predict(device[~kept]) + drift[~kept]
    variance[~kept] = model.variance(device[~kept])
    spread = np.sqrt(variance + model.kernel.reading_variance(device))

    errors = delta_e(lab, expected)
    misses = np.einsum("nij,nj->ni", local_metric(expected), lab - expected) / spread[:, None]
    medians = np.median(np.abs(misses[kept]), axis=0).clip(_LEAST_MISS)
    oddness = np.sqrt(((misses / medians) ** 2).mean(1))
    usual = spread * max(np.median((errors / spread)[kept]), _LEAST_MISS)

    confirmed, contradicted = _compare_repeats(device, lab - drift, expected - drift, usual)
    caution = 1 + _FEW_PATCHES / len(lab)
    unusual = oddness > caution * np.where(confirmed, _UNUSUAL_IF_REPEATED, _UNUSUAL)
    unusual |= errors > max(_GROSS_DELTA_E, _GROSS * float(np.median(errors)))
    space = model.kernel.space
    unusual &= errors > corner_allowance(space, device, lab, expected)
    unread = np.abs(lab).max(1) < 1e-3  # software writes zeros where it has no reading
    suspect = contradicted | (unusual | unread) & _far_apart(lab, expected)
    # Dirty paper teaches the kernel that its corner is uncertain, so the plain median judges it.
    ordinary = confirmed | (errors < caution * _UNUSUAL * np.median(errors))
    suspect |= is_dirty_paper(space, device, lab, expected, ordinary & ~unusual & ~contradicted)
    return Evidence(lab, expected, errors, usual, suspect)


def _far_apart(first: Floats, second: Floats) -> Mask:
    distances = np.linalg.norm(first - second, axis=1)
    return (distances > _LEAST_DISTANCE) & (delta_e(first, second) > _LEAST_DELTA_E)


def _compare_repeats(
    device: Floats, lab: Floats, expected: Floats, usual: Floats
) -> tuple[Mask, Mask]:
    """The readings that a repeat agrees with, and those that their repeats outvote."""
    _, firsts, groups, counts = np.unique(
        device, axis=0, return_index=True, return_inverse=True, return_counts=True
    )
    groups = groups.ravel()
    # The model has one vote, which settles a tie between two readings.
    votes, voters = np.vstack([lab, expected[firsts]]), np.r_[groups, groups[firsts]]
    middles = (counts + 1).cumsum() - 1 - counts // 2
    medians = np.column_stack([part[np.lexsort((part, voters))[middles]] for part in votes.T])
    nearest_first = np.lexsort((np.linalg.norm(lab - medians[groups], axis=1), groups))
    winners = lab[nearest_first[counts.cumsum() - counts]][groups]
    agreeing = ~_far_apart(lab, winners)
    outvoted = ~agreeing & (delta_e(lab, winners) > _UNUSUAL * np.median(usual))
    return agreeing & (np.bincount(groups, agreeing)[groups] > 1), outvoted
