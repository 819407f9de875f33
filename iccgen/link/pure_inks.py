"""Keeping a tint of one ink a tint of that ink alone, from one press to another."""

from collections.abc import Sequence

import numpy as np

from iccgen.arrays import Floats
from iccgen.icc import Profile, to_lab

_TINTS = np.linspace(0, 1, 101)
_FADE = 0.2  # other inks up to this much share in a pure ink's change, so that ramps have no step


def matching_tints(source: Profile, destination: Profile, ink: int, tints: Floats) -> Floats:
    """The destination's tints that lie as far from paper to solid as the source's do."""
    tones = np.interp(tints, _TINTS, _tone_curve(source, ink))
    return np.interp(tones, _tone_curve(destination, ink), _TINTS)


def purify(grid: Floats, source: Profile, destination: Profile, inks: Sequence[int]) -> Floats:
    """The grid, with each of these inks' own axes giving that ink alone."""
    count = grid.shape[-1]
    axis = np.linspace(0, 1, len(grid))
    amounts = np.meshgrid(*[axis] * count, indexing="ij", sparse=True)
    result = grid.copy()
    ramps = {}
    for ink in inks:
        line = tuple(slice(None) if channel == ink else 0 for channel in range(count))
        ramp = np.outer(matching_tints(source, destination, ink, axis), np.eye(count)[ink])
        others = sum(amount for channel, amount in enumerate(amounts) if channel != ink)
        change = (ramp - grid[line]).reshape(*amounts[ink].shape, count)
        result += np.clip(1 - others / _FADE, 0, 1)[..., None] * change
        ramps[ink] = line, ramp
    for line, ramp in ramps.values():
        result[line] = ramp  # exactly, with no rounding left over
    return result


def _tone_curve(profile: Profile, ink: int) -> Floats:
    """Each tint's distance in Lab from the paper, rising strictly from 0 to 1."""
    lab = to_lab(profile, np.outer(_TINTS, np.eye(profile.channels)[ink]))
    tones = np.maximum.accumulate(np.linalg.norm(lab - lab[0], axis=1)) + 1e-6 * _TINTS
    return tones / tones[-1]
