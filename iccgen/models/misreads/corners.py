"""Corners of the device's range: they set the gamut, and no patch beyond them vouches for them."""

import numpy as np

from iccgen.arrays import Floats, Mask
from iccgen.device import DeviceSpace

_CORNER = 0.02  # how near 0 or 1 every channel is
_CORNER_DELTA_E = 8.0  # real corners miss their prediction by up to 7
_EXTREME_DELTA_E = 25.0  # the deepest black or the most vivid solid is believed up to here
_SAME_WAY = 0.85  # the cosine between it and its prediction, seen from the middle of the gamut
_REPEAT_SLACK = 1.0  # in Lab units: how far a repeat may lie beyond an extreme colour
_PAPER_SLACK = 2.0  # in L*: real papers read at most 1.7 darker than their prediction


def corner_allowance(space: DeviceSpace, device: Floats, lab: Floats, expected: Floats) -> Floats:
    """The ΔE00 by which each patch may miss its prediction for being a corner."""
    corner = (np.minimum(device, 1 - device) < _CORNER).all(1)
    paper = _is_paper(space, device)
    allowance = np.where(corner, _CORNER_DELTA_E, 0)
    # Every colour is relative to the paper, so it gets an allowance only for reading light.
    allowance[paper & (lab[:, 0] < expected[:, 0] + _PAPER_SLACK)] = 0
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


def is_dirty_paper(
    space: DeviceSpace, device: Floats, lab: Floats, expected: Floats, trusted: Mask
) -> Mask:
    """Blank patches that read too dark, and are either doubted or darker than a trusted print."""
    paper, lightness = _is_paper(space, device), lab[:, 0] + _PAPER_SLACK
    under_a_print = lightness < lab[trusted & ~paper, 0].max(initial=0)
    return paper & (lightness < expected[:, 0]) & (under_a_print | ~trusted)


def _is_paper(space: DeviceSpace, device: Floats) -> Mask:
    return (device == space.paper).all(1)
