"""Colours that people look at hardest, in media-relative Lab."""

import numpy as np

from iccgen.arrays import Floats


def greys(count: int, darkest: float = 0) -> Floats:
    return np.pad(np.linspace(100, darkest, count)[:, None], [(0, 0), (0, 2)])


def skin_tones(count: int) -> Floats:
    """From very dark to very fair, in shadow and in light. The ends have the least chroma."""
    fairness, richness, warmth = np.random.default_rng(0).random((3, count))
    chroma = (10 + 16 * richness) * (0.7 + 0.6 * np.sin(np.pi * fairness))
    angle = np.radians(35 + 35 * warmth)
    return np.column_stack([25 + 62 * fairness, chroma * np.cos(angle), chroma * np.sin(angle)])
