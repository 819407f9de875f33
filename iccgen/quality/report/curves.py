"""Line plots along the grey ramp."""

from dataclasses import dataclass

import numpy as np

from iccgen.arrays import Floats
from iccgen.quality.behavior import GRAYS
from iccgen.quality.printer import Printer
from iccgen.quality.report.pictures import swatches

_DARK, _PALE = "#22262b", "#9aa1a9"
_CHANNEL_COLORS = {"R": "#d6403a", "G": "#2f9550", "B": "#3565d0", "Gray": _DARK}
_LEAST_CAST_SHOWN = 3  # so that a cast too faint to see also looks small
_PALEST_LINE = 75  # L*, or yellow vanishes on white


@dataclass(frozen=True)
class Line:
    label: str  # for the page's own legend: an ink's name comes from the file
    color: str
    values: Floats
    dashed: bool = False


@dataclass(frozen=True)
class Plot:
    title: str
    span: tuple[float, float]
    lines: list[Line]

    @property
    def data(self) -> dict[str, object]:
        """What the script draws: numbers and colours only."""
        lines = [
            {"y": line.values.round(2).tolist(), "color": line.color, "dashed": line.dashed}
            for line in self.lines
        ]
        return {"x": GRAYS[:, 0].tolist(), "span": self.span, "lines": lines}


def plots(printer: Printer) -> dict[str, Plot]:
    devices = {
        "Perceptual": printer.separated(GRAYS, "perceptual"),
        "Relative": printer.separated(printer.compensated(GRAYS)),
    }
    perceptual, relative = map(printer.printed, devices.values())
    reach = max(_LEAST_CAST_SHOWN, 1.1 * float(np.abs([perceptual, relative])[..., 1:].max()))
    tone = [
        Line("Perceptual", _DARK, perceptual[:, 0]),
        Line("Relative, with compensation", _PALE, relative[:, 0], dashed=True),
    ]
    cast = [
        Line("a*: red above, green below", "#c2417a", perceptual[:, 1]),
        Line("b*: yellow above, blue below", "#2f6fd0", perceptual[:, 2]),
        Line("", "#c2417a", relative[:, 1], dashed=True),
        Line("", "#2f6fd0", relative[:, 2], dashed=True),
    ]
    space = printer.space
    unit = "Values sent to the driver (%)" if space.additive else "Ink (%)"
    inks = [
        Line(name, color, 100 * amounts)
        for name, color, amounts in zip(space.channels, _colors(printer), devices["Perceptual"].T)
    ]
    made = {
        "tone": Plot("Printed lightness (L*)", (0, 102), tone),
        "cast": Plot("Colour cast (dashed for relative)", (-reach, reach), cast),
        "inks": Plot(unit, (0, 102), inks),
    }
    if not space.additive:
        totals = [
            Line(line.label, line.color, 100 * device.sum(1), line.dashed)
            for line, device in zip(tone, devices.values())
        ]
        made["total"] = Plot(
            "Total ink (%)", (0, 105 * (printer.used_space.ink_limit or 1)), totals
        )
    return made


def _colors(printer: Printer) -> list[str]:
    """Each ink is drawn in its own colour."""
    space = printer.space
    if space.additive:
        return [_CHANNEL_COLORS[name] for name in space.channels]
    solids = printer.printed(np.eye(space.size))
    return swatches(np.minimum(solids, [_PALEST_LINE, np.inf, np.inf]))
