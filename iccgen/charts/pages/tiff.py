"""Pages as 8-bit TIFFs with no profile. They cover the printed area, so none need be scaled."""

import io

import numpy as np
import tifffile
from PIL import Image, ImageDraw, ImageFont
from reportlab.pdfbase.ttfonts import TTFont

from iccgen.arrays import Floats
from iccgen.charts.layout import HEADER
from iccgen.charts.levels import FULL, to_levels
from iccgen.charts.pages.fonts import fitted_size
from iccgen.charts.pages.page import Label, Page, text_color
from iccgen.charts.plan import Plan

PIXELS_PER_MM = 10  # every edge falls between two pixels, so none is a blend
_PHOTOMETRIC = {"GRAY": "minisblack", "RGB": "rgb", "CMYK": "separated"}


def in_pixels(*lengths: float) -> list[int]:
    return [round(length * PIXELS_PER_MM) for length in lengths]


def tiff_page(plan: Plan, page: Page, font: TTFont) -> bytes:
    space = plan.space
    width, height = in_pixels(*plan.layout.sheet.printed_area)
    pixels = np.full((height, width, space.size), FULL * space.additive, np.uint8)
    text = _text_coverage(page.labels, width, font)[..., None]
    pixels[: len(text)] = to_levels(space.paper + text * (text_color(space) - space.paper))
    for box, device in page.fills:
        left, top, across, down = in_pixels(*box)
        pixels[top : top + down, left : left + across] = np.tile(to_levels(device), (across, 1))
    stream = io.BytesIO()
    tifffile.imwrite(
        stream,
        pixels[..., 0] if space.size == 1 else pixels,
        photometric=_PHOTOMETRIC[space.name],
        compression="lzw",
        predictor=True,
        resolution=(PIXELS_PER_MM * 25.4,) * 2,
        resolutionunit="inch",
        software="iccgen",
        metadata=None,
    )
    return stream.getvalue()


def _text_coverage(labels: list[Label], width: int, font: TTFont) -> Floats:
    mask = Image.new("L", (width, (HEADER + 1) * PIXELS_PER_MM))
    draw = ImageDraw.Draw(mask)
    for label in labels:
        size = fitted_size(font, label.text, label.size, label.room) * PIXELS_PER_MM
        left, baseline = in_pixels(label.left + label.centered * label.room / 2, label.baseline)
        face = ImageFont.truetype(font.face.filename, max(int(size), 1))
        draw.text((left, baseline), label.text, FULL, face, "ms" if label.centered else "ls")
    return np.asarray(mask) / FULL
