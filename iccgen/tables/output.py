"""Every table of a colour printer's profile."""

from concurrent.futures import ThreadPoolExecutor

from iccgen.arrays import Floats
from iccgen.color.ipt import lab_to_lpt
from iccgen.lut import OutputTables
from iccgen.models.printer import PrinterModel
from iccgen.tables.colorimetric import colorimetric_axes, fitted_table
from iccgen.tables.forward import forward_table
from iccgen.tables.gamut.compression import PERCEPTUAL, SATURATION, Compression, Style
from iccgen.tables.gamut.printable import Gamut
from iccgen.tables.gamut.warning import gamut_table
from iccgen.tables.inverse.black import BlackRule
from iccgen.tables.inverse.nearest import nearest_to_nodes
from iccgen.tables.regressed import Inverse, regressed_axes, regressed_table
from iccgen.tables.rendering import rendering_table, undoing_table


def output_tables(
    model: PrinterModel,
    *,
    size: int,
    black_rule: BlackRule,
    source_lab: Floats,
    pcs_black: Floats,
    inverse: Inverse | None = None,
) -> OutputTables:
    """`source_lab` outlines the images to expect. An `inverse` replaces the lattice fit."""
    forward = forward_table(model)
    gamut = Gamut(model.space, forward)

    def compress(style: Style) -> Compression:
        return Compression(lab_to_lpt(source_lab), gamut.skin_lpt, gamut.black_lab, style)

    # numpy's loops run outside the interpreter's lock, so threads do use a second core.
    with ThreadPoolExecutor(1) as aside:
        compressions = [aside.submit(compress, style) for style in (PERCEPTUAL, SATURATION)]
        undoing = aside.submit(
            lambda: [undoing_table(forward, gamut.node_lpt, c.result(), pcs_black) for c in compressions]
        )
        axes = regressed_axes(size) if inverse else colorimetric_axes(gamut, size)
        nearest = nearest_to_nodes(gamut, axes, black_rule)
        warning = aside.submit(gamut_table, nearest)
        exact = regressed_table(gamut, nearest, inverse) if inverse else fitted_table(gamut, nearest)
        saturation = aside.submit(rendering_table, gamut, compressions[1].result(), exact, pcs_black)
        perceptual = rendering_table(gamut, compressions[0].result(), exact, pcs_black)
    from_perceptual, from_saturation = undoing.result()
    return OutputTables(
        model.space,
        model.paper_xyz,
        to_lab=(from_perceptual, forward, from_saturation),
        from_lab=(perceptual, exact, saturation.result()),
        gamut=warning.result(),
    )
