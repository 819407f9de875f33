"""Filling the template. Text from files is escaped there, and none of it reaches a script."""

import math
from importlib.resources import files
from pathlib import Path
from typing import Any

from iccgen import __version__
from iccgen.color.lab import lab_to_xyz, to_absolute
from iccgen.errors import OutputError
from iccgen.files import PathLike, write_bytes
from iccgen.quality.behavior import Behavior
from iccgen.quality.check import Check
from iccgen.quality.printer import Printer
from iccgen.quality.report import curves, gamuts, pictures, sheets


def write_report(check: Check, path: PathLike, *, compare: PathLike | None = None) -> None:
    """Write the page, with the gamut beside `compare`: a named RGB space, or a profile's path.

    It never replaces a file that the check read, or that profile.
    """
    reference = prepare_report(path, compare)
    page = _render(check, reference).encode(errors="replace")  # file names may hold any bytes
    write_bytes(path, page, inputs=(*check.sources, *reference.sources))


def prepare_report(path: PathLike, compare: PathLike | None) -> gamuts.Reference:
    """Refuse a wrong name or a wrong gamut to compare with. Call it before long work."""
    if Path(path).suffix.lower() not in (".html", ".htm"):  # a slip must not cost a profile
        raise OutputError(f"{path}: a report's name must end in .html")
    return gamuts.reference(compare or "srgb")


def _render(check: Check, reference: gamuts.Reference) -> str:
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["swatch"] = pictures.swatch
    context: dict[str, Any] = {"check": check, "version": __version__}
    if check.behavior:
        context |= _colors(check.printer, check.behavior, reference)
    if check.comparison:
        context |= {"maps": sheets.maps(check.comparison), "bands": sheets.bands(check.comparison)}
    return environment.get_template("page.html").render(context)


def _colors(printer: Printer, behavior: Behavior, reference: gamuts.Reference) -> dict[str, Any]:
    black_y = lab_to_xyz(to_absolute(printer.black_lab, printer.paper_xyz))[1]
    gamut = None if behavior.gamut_volume is None else gamuts.beside(printer.gamut, reference)
    return {
        "black_lab": printer.black_lab,
        "black_density": -math.log10(max(black_y, 1e-4)),
        "gamut": gamut,
        "plots": curves.plots(printer),
        "proofs": pictures.proofs(printer),
        "plates": pictures.plates(printer),
        "plotly": (files("plotly") / "package_data" / "plotly.min.js").read_text("utf-8"),
    }
