"""What a build needs of its measurements, beyond their being readable."""

from itertools import product

import numpy as np

from iccgen.color.lab import chroma
from iccgen.errors import MeasurementError
from iccgen.measurements.patches import Measurements

_FEWEST_PATCHES = {"GRAY": 5, "RGB": 27, "CMYK": 36}  # different ones; 27 is three levels of RGB
_NEAR_PAPER = 0.1  # the most ink, on any channel, from which paper can still be inferred
_LEAST_REACH = 0.75  # of each channel's range; beyond the patches a model only guesses
_LEAST_BLACK_REACH = 0.5  # charts often limit black
_WIDEST_GAP = 0.65  # to the nearest patch: 50 random ones pass, and a ramp of greys leaves 0.82
_THINNEST_SPREAD = 0.04  # standard deviation across the patches' flattest direction; even is 0.29
_PAPER_LIGHTNESS = (45, 105)  # from below brown card to above the most brightened paper
_LEAST_CONTRAST = 10  # L* from paper to the darkest patch


def require_buildable(measurements: Measurements) -> None:
    """Raise MeasurementError unless they can make a sound profile."""
    for find_fault in (_inks, _count, _paper, _range):
        if fault := find_fault(measurements):
            files = ", ".join(map(str, measurements.sources))
            raise MeasurementError(f"{files}: {fault}" if files else fault)


def _inks(patches: Measurements) -> str | None:
    space = patches.space
    if space.name in _FEWEST_PATCHES:
        return None
    limit = "more than 4 inks are" if space.size > 4 else "these inks are"
    return (
        f"the chart has {space.size} inks ({space.name}), and {limit} not supported; "
        "measure an RGB, CMYK or grey chart"
    )


def _count(patches: Measurements) -> str | None:
    count, fewest = len(np.unique(patches.device, axis=0)), _FEWEST_PATCHES[patches.space.name]
    if count >= fewest:
        return None
    return (
        f"too few patches: {count} different, and {patches.space.name} needs at least {fewest}; "
        "measure a larger chart, such as one from `iccgen chart`"
    )


def _paper(patches: Measurements) -> str | None:
    lab = patches.absolute_lab
    near = lab[patches.space.ink(patches.device).max(1) <= _NEAR_PAPER]
    if not len(near):
        return (
            "no patch is at or near bare paper; add a reading of the paper, "
            "and check that the device values cover their whole range"
        )
    paper = near[near[:, 0].argmax()]  # the lightest, so that one misread does not decide
    reads = "the paper reads L* {:.1f}, a* {:.1f}, b* {:.1f}".format(*paper)
    if np.mean(lab[:, 0] > paper[0] + 5) > 0.1:
        return (
            f"{reads}, darker than many printed patches, so these colours do not belong to these "
            "device values; check that the files are of one chart and in one order, and that the "
            "values are not inverted, or measure the paper patch again"
        )
    if not _PAPER_LIGHTNESS[0] <= paper[0] <= _PAPER_LIGHTNESS[1]:
        return (
            f"{reads}, which is impossible; check the scale of the colour columns, "
            "or calibrate the instrument and measure again"
        )
    if paper[0] > 99.5 and chroma(paper) > 12:
        return (
            f"{reads}, which is a display's white or a chart's expected colour, and impossible "
            "for paper; give the measurements of a printed chart"
        )
    if paper[0] - lab[:, 0].min() < _LEAST_CONTRAST:
        return "every patch is nearly as light as the paper; check the print, and measure again"
    return None


def _range(patches: Measurements) -> str | None:
    space, ink = patches.space, patches.space.ink(patches.device)
    advice = "measure a chart that covers it all, such as one from `iccgen chart`"
    if space.additive and space.size > 1 and np.ptp(ink, axis=1).max() < _LEAST_REACH / 2:
        return (
            "the patches are all nearly grey, which is too little of the device's range for a "
            f"colour profile; {advice}, or keep only patches with R = G = B for a grey profile"
        )
    opening = "the patches cover too little of the device's range"
    for channel, reach in enumerate(ink.max(0)):
        if reach < (_LEAST_BLACK_REACH if channel == space.black_channel else _LEAST_REACH):
            return f"{opening}: {space.channels[channel]} spans only {reach:.0%} of it; {advice}"
    # Black is left out, as charts rightly have few vivid colours with much of it.
    colored = ink[:, :3]
    probes = np.array(list(product((0, 0.5, 1), repeat=colored.shape[1])))
    probes = probes[probes.sum(1) <= (np.inf if space.additive else ink.sum(1).max())]
    gaps = np.array([np.linalg.norm(colored - probe, axis=1).min() for probe in probes])
    if gaps.max() > _WIDEST_GAP:
        missing = zip(space.channels, space.ink(probes[gaps.argmax()]))
        where = ", ".join(f"{name} {value:.0%}" for name, value in missing)
        return f"{opening}: none is near {where}; {advice}"
    distinct = np.unique(ink, axis=0)
    if np.linalg.eigvalsh(np.atleast_2d(np.cov(distinct.T)))[0] < _THINNEST_SPREAD**2:
        return f"{opening}: its channels do not vary apart from each other; {advice}"
    return None
