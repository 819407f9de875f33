"""All pages as one PDF, in DeviceGray, DeviceRGB or DeviceCMYK, with no profile."""

import io
from collections.abc import Iterable

from reportlab.lib.units import mm
from reportlab.pdfbase.pdfmetrics import registerFont
from reportlab.pdfbase.ttfonts import TTFont
from reportlab.pdfgen.canvas import Canvas

from iccgen.arrays import Floats
from iccgen.charts.layout import MARGIN
from iccgen.charts.pages.fonts import fitted_size
from iccgen.charts.pages.page import Label, Page, text_color
from iccgen.charts.plan import Plan

_FILL_OPERATORS = {"GRAY": "g", "RGB": "rg", "CMYK": "k"}


def pdf_pages(plan: Plan, pages: Iterable[Page], font: TTFont) -> bytes:
    width, height = plan.layout.sheet.paper
    stream = io.BytesIO()
    registerFont(font)
    canvas = Canvas(
        stream, (width * mm, height * mm), invariant=True, initialFontName=font.fontName
    )
    canvas.setTitle(plan.name)
    canvas.setCreator("iccgen")
    canvas.setViewerPreference("PrintScaling", "None")

    def fill_with(device: Floats) -> None:
        # A hair above each level, so that a RIP gets the same 8 bits if it truncates or rounds.
        values = " ".join(f"{min(value + 1e-5, 1) if value else 0:.6f}" for value in device)
        canvas.addLiteral(f"{values} {_FILL_OPERATORS[plan.space.name]}")

    for page in pages:
        canvas.scale(mm, mm)
        canvas.translate(MARGIN, height - MARGIN)
        for box, device in page.fills:
            fill_with(device)
            canvas.rect(box.left, -box.top, box.width, -box.height, stroke=0, fill=1)
        fill_with(text_color(plan.space))
        for label in page.labels:
            _draw(canvas, label, font)
        canvas.showPage()
    canvas.save()
    return stream.getvalue()


def _draw(canvas: Canvas, label: Label, font: TTFont) -> None:
    canvas.setFont(font.fontName, fitted_size(font, label.text, label.size, label.room))
    # ActualText keeps the words searchable, even those with letters that the font lacks.
    canvas.addLiteral(f"/Span <</ActualText <FEFF{label.text.encode('utf-16-be').hex()}>>> BDC")
    if label.centered:
        canvas.drawCentredString(label.left + label.room / 2, -label.baseline, label.text)
    else:
        canvas.drawString(label.left, -label.baseline, label.text)
    canvas.addLiteral("EMC")
