"""Write iccgen/color/cie_d50_2deg.csv from colour-science: python tools/cie_tables.py"""

from pathlib import Path

import colour
import numpy as np

TARGET = Path(__file__).resolve().parent.parent / "iccgen" / "color" / "cie_d50_2deg.csv"
HEADER = """The CIE 1931 2 degree observer and CIE illuminant D50, over ASTM E308's range.
The data are the CIE's, as tabulated by colour-science (BSD-3-Clause, Colour Developers).
D50 is interpolated linearly from 5 nm. Written by tools/cie_tables.py.
nm,x_bar,y_bar,z_bar,D50"""


def table() -> np.ndarray:
    wavelengths = np.arange(360, 781)
    observer = colour.MSDS_CMFS["CIE 1931 2 Degree Standard Observer"]
    d50 = colour.SDS_ILLUMINANTS["D50"]
    matching = observer.values[np.isin(observer.wavelengths, wavelengths)]
    return np.column_stack(
        [wavelengths, matching, np.interp(wavelengths, d50.wavelengths, d50.values)]
    )


if __name__ == "__main__":
    np.savetxt(TARGET, table(), fmt="%.7g", delimiter=",", header=HEADER)
