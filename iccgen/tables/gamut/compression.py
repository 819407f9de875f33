"""Smooth, reversible compression of image colours into a printer's gamut, at constant hue.

Three steps in LPT, each of which changes one coordinate and keeps its order:

1. Lightness is lifted in the shadows, so that image black is the printer's black.
2. Vivid colours lean towards the lightness at which the printer is most vivid in their hue.
3. Chroma is kept up to a knee, compressed to the source's edge, and rolled off beyond it.

Last, the darkest colours bend towards the tint of the printer's black.
"""

from dataclasses import dataclass

import numpy as np

from iccgen.arrays import Floats
from iccgen.color.ipt import lab_to_lpt, lpt_to_lab
from iccgen.color.lab import chroma, hue
from iccgen.lut.interpolation import interpolate
from iccgen.tables.gamut.outline import HUES, LIGHTNESSES, cusps, outline
from iccgen.tables.knobs import K
from iccgen.tables.smoothing import blur

TINT_DEPTH = 7  # L* above black within which greys may take on its tint
CHROMA_STEPS = 33
GREATEST_CHROMA = 300
CHROMAS = GREATEST_CHROMA * np.linspace(0, 1, CHROMA_STEPS) ** 2


@dataclass(frozen=True)
class Style:
    """Chromas are shares of the printer's greatest at that hue and lightness."""

    lean: float  # the share of the way from the source's cusp to the printer's
    gain: float  # on chroma in the core
    knee: float  # the lowest chroma at which compression may start
    edge: float  # where the source's edge lands
    ceiling: float  # what colours far beyond it approach


PERCEPTUAL = Style(lean=K("LEAN", 10), gain=1, knee=K("KNEE", .6), edge=K("EDGE", .98), ceiling=K("CEIL", 1.1))
SATURATION = Style(lean=30, gain=1.2, knee=0.8, edge=1.1, ceiling=1.3)


class Compression:
    def __init__(self, source_lpt: Floats, printer_lpt: Floats, black_lab: Floats, style: Style):
        """The gamuts are given by colours on their skins, shaped (n, 3)."""
        self._black = lab_to_lpt(black_lab)
        self._tones = np.linspace(0, 100, 201)
        self._lifted = _lifted(self._tones, self._black[0])

        printer = outline(printer_lpt - self._tint(printer_lpt))
        source = self._lift(source_lpt)
        # Images may lack some hues altogether, so those borrow the printer's shape.
        reach = np.maximum(outline(source), printer / 2)
        self._cusp, self._cusp_chroma = cusps(reach)
        room = np.array([np.interp(at, LIGHTNESSES, row) for at, row in zip(self._cusp, printer)])
        lack = blur(np.clip(K("LACK", 2) * (1 - room / self._cusp_chroma), 0, 1), [2], circular=[0])
        self._shift = lack * style.lean * np.tanh((cusps(printer)[0] - self._cusp) / style.lean)
        self._squeeze = np.abs(self._shift) / K("SQUEEZE_D", 70)
        offset, slope = self._leaning(source)
        source[:, 0] = offset + slope * source[:, 0]
        headroom = K("HEAD", 0.05) * np.outer(chroma(printer_lpt), [1, 0, 0])
        printer = np.maximum(printer, outline(printer_lpt - self._tint(printer_lpt) + headroom))
        self._chromas = _chroma_curves(outline(source), printer, style)

    def __call__(self, lab: Floats) -> Floats:
        """Image colours, shaped (n, 3), as the printer should print them."""
        lpt = self._lift(lab_to_lpt(lab))
        offset, slope = self._leaning(lpt)
        lpt[:, 0] = offset + slope * lpt[:, 0]
        lpt = _rescaled(lpt, self._chromas)
        return lpt_to_lab(lpt + self._tint(lpt))

    def undo(self, lpt: Floats) -> Floats:
        """The image's Lab for printed colours."""
        lpt = _rescaled(lpt - self._tint(lpt), _inverted(self._chromas))
        offset, slope = self._leaning(lpt)
        lpt[:, 0] = np.interp((lpt[:, 0] - offset) / slope, self._lifted, self._tones)
        return lpt_to_lab(lpt)

    def _lift(self, lpt: Floats) -> Floats:
        return np.column_stack([np.interp(lpt[:, 0], self._tones, self._lifted), lpt[:, 1:]])

    def _leaning(self, lpt: Floats) -> tuple[Floats, Floats]:
        """The offset and the slope of step 2, which depend on hue and chroma alone."""
        angle = hue(lpt)
        shift, squeeze, cusp, cusp_chroma = (
            np.interp(angle, HUES, values, period=2 * np.pi)
            for values in (self._shift, self._squeeze, self._cusp, self._cusp_chroma)
        )
        vividness = chroma(lpt) / cusp_chroma
        onset = K("ONSET", 0.3)
        share = vividness**2 / (vividness + onset) * (1 + onset)
        share = 1.6 * np.tanh(share * 0.733)
        return share * (shift + squeeze * cusp), 1 - share * squeeze

    def _tint(self, lpt: Floats) -> Floats:
        depth = np.clip(1 - (lpt[:, 0] - self._black[0]) / TINT_DEPTH, 0, 1)
        return np.outer(depth**K("TINT_POW", 1.5), self._black * [0, 1, 1])


def _lifted(lightness: Floats, black: float) -> Floats:
    """An even slope from the printer's black, which merges smoothly into no change at all."""
    merge = min(K("MERGE0", 20) + K("MERGE1", .9) * black, 100)
    shadows = black + (1 - black / merge) * lightness
    q = K("MERGE_Q", 8)
    curve = (lightness**q + shadows**q) ** (1 / q)
    return black + (curve - black) * (100 - black) / (curve[-1] - black)


def _chroma_curves(source: Floats, printer: Floats, style: Style) -> Floats:
    """What each of `CHROMAS` becomes, at `HUES` × `LIGHTNESSES`."""
    widths = [K("BLUR_H", 1.7), K("BLUR_L", 2.2)]
    room = blur(printer, widths, circular=[0])[..., None] + K("ROOM", 0.5)
    excess = np.maximum(blur(source, widths, circular=[0])[..., None] / room, style.edge / style.gain)
    knee = np.clip(style.edge - K("KNEE_RATE", 1.5) * (excess * style.gain - style.edge), style.knee, style.edge - 0.05)
    slope = (style.edge - knee) / (excess - knee / style.gain)
    shares = CHROMAS / room
    beyond = slope * np.maximum(shares - excess, 0)
    line = style.edge + slope * np.minimum(shares - excess, 0) + beyond / (1 + beyond / (style.ceiling - style.edge))
    kept = style.gain * shares
    p = K("SOFT", 12)
    curves = room * kept / (1 + (kept / np.maximum(line, knee)) ** p) ** (1 / p)
    return blur(curves, [K("BLUR2_H", 1.7), K("BLUR2_L", 2.2)], circular=[0])


def _inverted(curves: Floats) -> Floats:
    rows = [np.interp(CHROMAS, row, CHROMAS) for row in curves.reshape(-1, CHROMA_STEPS)]
    return np.reshape(rows, curves.shape)


def _rescaled(lpt: Floats, curves: Floats) -> Floats:
    radius = np.clip(chroma(lpt), 1e-6, GREATEST_CHROMA)
    positions = [
        hue(lpt) / HUES[1],
        np.clip(lpt[:, 0], 0, 100) / LIGHTNESSES[1],
        np.interp(radius, CHROMAS, np.arange(CHROMA_STEPS)),
    ]
    closed = np.concatenate([curves, curves[:1]])[..., None]
    scale = interpolate(closed, np.array(positions).T, 3) / np.maximum(chroma(lpt), 1e-6)[:, None]
    return np.column_stack([lpt[:, 0], lpt[:, 1:] * scale])
