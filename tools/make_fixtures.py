"""Write the simulated files in fixtures/ again: `python -m tools.make_fixtures [FOLDER]`."""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.stats import qmc

from iccgen.arrays import Floats
from iccgen.color.lab import xyz_to_lab
from iccgen.lut.interpolation import mesh
from tools.virtual_printer import GLOSSY, WAVELENGTHS, to_xyz

FIXTURES = Path(__file__).resolve().parent.parent / "fixtures"
TONED = replace(GLOSSY, black_tint=0.12, films=(1.0, 1.0, 1.3, 1.2))

_TI3_HEAD = """CTI3

DESCRIPTOR "Simulated {}; not a real printer"
ORIGINATOR "iccgen virtual printer"
DEVICE_CLASS "OUTPUT"
COLOR_REP "iRGB_XYZ"
"""
_I1PROFILER_HEAD = """CGATS.17

ORIGINATOR\t"iccgen virtual printer"
DESCRIPTOR\t"Simulated glossy inkjet, test patches; not a real printer"
MEASUREMENT_SOURCE\t"MeasurementCondition=M0\tFilter=no"
ILLUMINATION_NAME\t"D50"
OBSERVER_ANGLE\t"2"
"""


def grey_ramp(steps: int) -> Floats:
    return np.linspace(0, 1, steps)[:, None] * np.ones(3)


def eight_bit(device: Floats) -> Floats:
    return np.round(device * 255) / 255


def training_chart() -> Floats:
    """600 patches: a 7³ grid, greys, repeats of paper and black, and evenly scattered colours."""
    grid = mesh([np.linspace(0, 1, 7)] * 3)
    fixed = np.vstack([grid, grey_ramp(24)[1:-1], np.ones((3, 3)), np.zeros((2, 3))])
    return eight_bit(np.vstack([fixed, qmc.Halton(3, scramble=False).random(231)[1:]]))


def _table(head: str, fields: list[str], values: Floats, separator: str) -> str:
    rows = [[str(i), *(f"{value:z.4f}" for value in row)] for i, row in enumerate(values, 1)]
    lines = [
        head,
        f"NUMBER_OF_FIELDS {len(fields) + 4}",
        "BEGIN_DATA_FORMAT",
        separator.join(["SAMPLE_ID", "RGB_R", "RGB_G", "RGB_B", *fields]),
        "END_DATA_FORMAT\n",
        f"NUMBER_OF_SETS {len(rows)}",
        "BEGIN_DATA",
        *map(separator.join, rows),
        "END_DATA\n",
    ]
    return "\n".join(lines)


def _ti3(subject: str, device: Floats, spectra: Floats) -> str:
    xyz = to_xyz(spectra)
    fields = ["XYZ_X", "XYZ_Y", "XYZ_Z", "LAB_L", "LAB_A", "LAB_B"]
    values = np.hstack([device * 100, xyz * 100, xyz_to_lab(xyz)])
    return _table(_TI3_HEAD.format(subject), fields, values, " ")


def fixtures() -> dict[str, str]:
    """Each file's name and text."""
    chart = training_chart()
    greys = eight_bit(np.vstack([grey_ramp(52), np.ones((2, 3))]))
    scattered = np.random.default_rng(2).random((90, 3))
    test = eight_bit(np.vstack([grey_ramp(10), scattered]))
    bands = [f"SPECTRAL_NM{band:.0f}" for band in WAVELENGTHS]
    test_values = np.hstack([test * 255, GLOSSY.measure_spectra(test, seed=2)])
    return {
        "simulated-rgb.ti3": _ti3("glossy inkjet", chart, GLOSSY.measure_spectra(chart, seed=1)),
        "simulated-gray.ti3": _ti3("warm-toned greys", greys, TONED.measure_spectra(greys, seed=3)),
        "simulated-rgb-test.txt": _table(_I1PROFILER_HEAD, bands, test_values, "\t"),
    }


if __name__ == "__main__":
    folder = Path(sys.argv[1]) if len(sys.argv) > 1 else FIXTURES
    for name, text in fixtures().items():
        (folder / name).write_text(text, encoding="ascii", newline="\n")
