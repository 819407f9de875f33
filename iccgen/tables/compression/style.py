"""What sets the perceptual and the saturation intent apart."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Style:
    """Chromas are shares of the printer's greatest at that hue and lightness.

    What lands above 1 is left to the colorimetric table, which takes the nearest printable colour.
    """

    darkening: float  # the most L* that a vivid colour gives up to stay vivid
    gain: float  # on chroma in the gamut's core
    knee: float  # the lowest chroma at which compression may start
    edge: float  # where the source's edge lands
    ceiling: float  # what colours far beyond the source approach


PERCEPTUAL = Style(darkening=11, gain=1, knee=0.68, edge=1, ceiling=1.17)
SATURATION = Style(darkening=50, gain=1.2, knee=0.8, edge=1.25, ceiling=1.45)
