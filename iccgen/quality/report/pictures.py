"""Colours for the screen: swatches, soft proofs and separated plates, in sRGB."""

import base64
import io

import numpy as np
from numpy.typing import ArrayLike

from iccgen.arrays import Floats
from iccgen.color.rgb import SRGB
from iccgen.quality.behavior import hue_ramps, through_hues
from iccgen.quality.printer import Printer

_WIDTH = 256
_RAINBOW_HEIGHT = 128
_RAMP_HEIGHT = 14


def swatches(lab: ArrayLike) -> list[str]:
    """CSS colours for rows of Lab."""
    return [f"#{row.tobytes().hex()}" for row in _codes(SRGB.from_lab(np.asarray(lab)))]


def swatch(lab: ArrayLike) -> str:
    return swatches(np.reshape(lab, (1, 3)))[0]


def picture(lab: Floats) -> str:
    """An image of Lab, shaped (rows, columns, 3), as a data URL."""
    return _png(SRGB.from_lab(lab))


def proofs(printer: Printer) -> dict[str, list[str]]:
    """By caption, a rainbow and a stack of ramps. A grey printer gets the grey ramp alone."""
    gray = SRGB.to_lab(np.linspace(0, 1, _WIDTH)[None, :, None].repeat(3, 2))
    images = [(gray, 4 * _RAMP_HEIGHT)]
    if printer.space.size > 1:
        ramps = np.vstack([gray, hue_ramps(_WIDTH)])
        images = [(_rainbow(), 1), (ramps, _RAMP_HEIGHT)]
    renderings = {
        "The original, in sRGB": lambda lab: lab,
        "Perceptual": lambda lab: printer.proof(lab, "perceptual"),
        "Relative, with black point compensation": lambda lab: printer.proof(
            printer.compensated(lab)
        ),
    }
    return {
        caption: [picture(render(lab).repeat(height, 0)) for lab, height in images]
        for caption, render in renderings.items()
    }


def plates(printer: Printer) -> list[tuple[str, str]]:
    """The rainbow as each ink prints it; darker is more ink. RGB drivers choose their own inks."""
    if printer.space.additive:
        return []
    device = printer.separated(_rainbow(), "perceptual")
    return [(name, _png(1 - device[..., i])) for i, name in enumerate(printer.space.channels)]


def _rainbow() -> Floats:
    """A Granger chart: every hue from left to right, from white through full colour to black."""
    sectors = np.linspace(0, 6, _WIDTH)[:, None]
    pure = np.clip(np.abs((sectors + np.array([0, 4, 2])) % 6 - 3) - 1, 0, 1)
    tone = np.linspace(1, -1, _RAINBOW_HEIGHT)[:, None, None]
    return SRGB.to_lab(through_hues(pure, tone))


def _codes(values: Floats) -> np.ndarray:
    return np.round(255 * values.clip(0, 1)).astype(np.uint8)


def _png(values: Floats) -> str:
    from PIL import Image

    stream = io.BytesIO()
    Image.fromarray(_codes(values)).save(stream, "PNG")
    return f"data:image/png;base64,{base64.b64encode(stream.getvalue()).decode()}"
