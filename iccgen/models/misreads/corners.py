"""Corners of the device's range: they set the gamut, and no patch beyond them vouches for them."""

import numpy as np

from iccgen.arrays import Floats, Mask
from iccgen.device import DeviceSpace

_CORNER = 0.02  # how near 0 or 1 every channel is
_CORNER_DELTA_E = 8.0  # real corners miss their prediction by up to 7
_EXTREME_DELTA_E = 25.0  # the deepest black or the most vivid solid is believed up to here
_SAME_WAY = 0.85  # the cosine between it and its prediction, seen from the middle of the gamut
_REPEAT_SLACK = 1.0  # in Lab units: how far a repeat may lie beyond an extreme colour
_PAPER_SHORTFALL = 2.0  # the L* by which blank paper may read too dark


def corner_allowance(space: DeviceSpace, device: Floats, lab: Floats, expected: Floats) -> Floats:
    """The ΔE00 by which each patch may miss its prediction for being a corner."""
    corner = (np.minimum(device, 1 - device) < _CORNER).all(1)
    paper = _is_paper(space, device)
    allowance = np.where(corner, _CORNER_DELTA_E, 0)
    allowance[paper & (lab[:, 0] < expected[:, 0] - _PAPER_SHORTFALL)] = 0  # as dirt makes it
    middle = np.median(lab, axis=0)
    from_middle, way_out = lab - middle, expected - middle
    reaches = np.linalg.norm(from_middle, axis=1)
    same_way = np.vecdot(from_middle, way_out) > _SAME_WAY * reaches * np.linalg.norm(
        way_out, axis=1
    )
    for row in np.flatnonzero(corner & ~paper & same_way):
        reach = reaches[row]
        outermost = (from_middle @ from_middle[row]).max() <= reach * (reach + _REPEAT_SLACK)
        if outermost or lab[row, 0] <= lab[:, 0].min() + _REPEAT_SLACK:
            allowance[row] = _EXTREME_DELTA_E
    return allowance


def is_dark_paper(space: DeviceSpace, device: Floats, lab: Floats, trusted: Mask) -> Mask:
    """Blank patches that read darker than a trusted printed one."""
    paper = _is_paper(space, device)
    return paper & (lab[:, 0] < lab[trusted & ~paper, 0].max(initial=0) - _PAPER_SHORTFALL)


def _is_paper(space: DeviceSpace, device: Floats) -> Mask:
    return (device == space.paper).all(1)
