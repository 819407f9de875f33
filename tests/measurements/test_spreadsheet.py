import numpy as np
import pytest

from iccgen.errors import MeasurementError
from tests.measurements.samples import (
    BANDS,
    IDS,
    LAB,
    RGB,
    XYZ,
    assert_is_sample,
    rows,
    sheet,
    spectra,
    spectral,
)

PLAIN = sheet()
SAME = {
    "commas": PLAIN,
    "tabs": PLAIN.replace(",", "\t"),
    "spaces": PLAIN.replace(",", "  "),
    "semicolons and decimal commas": "sep=;\n" + PLAIN.replace(",", ";").replace(".", ","),
    "quoted decimal commas": PLAIN.replace("48.25", '"48,25"'),
    "typographic minus": PLAIN.replace("-", "−"),
    "title": "Glossy paper, R, G, B chart\nMeasured: 2026-03-04\n\n" + PLAIN,
    "commented heading": "# " + PLAIN,
    "empty rows": PLAIN.replace("\n", "\n,,,,,,\n\n"),
    "units": PLAIN.replace("b*\n", "b*\n,0-255,0-255,0-255,,,\n"),
    "repeated heading": PLAIN.replace("\n4,", "\nID,R,G,B,L*,a*,b*\n4,"),
    "averages and a note": PLAIN + "Average,108,133,89,53,-1,13\nMeasured twice\n",
    "empty first column": "," + PLAIN.replace("\n", "\n,"),
    "bare letters": sheet("id,r,g,b,l,a,b"),
    "words and remarks": sheet(
        "Patch #,Red (0-255),Green (0-255),Blue (0-255),L* D50,a* D50,b* D50"
    ),
    "CGATS names": sheet("SAMPLE_ID,RGB_R,RGB_G,RGB_B,Lab_L,Lab_a,Lab_b"),
    "letters apart": sheet(
        "b,B,L,G,a,R",
        rows(*(c for i in (2, 0, 1) for c in (LAB[:, i], RGB[:, {2: 2, 0: 1, 1: 0}[i]]))),
    ),
    "XYZ": sheet("R,G,B,X,Y,Z", rows(RGB, XYZ * 100)),
    "LCh": sheet(
        "R,G,B,L*,C*,h°",
        rows(RGB, LAB[:, 0], np.hypot(*LAB.T[1:]), np.degrees(np.arctan2(LAB[:, 2], LAB[:, 1]))),
    ),
}
REFUSED = {
    "no row names its columns": PLAIN.partition("\n")[2],
    "line 2: more values than the 7 named columns": PLAIN.replace(".", ","),
    "line 9: LAB_B is empty": PLAIN.rpartition(",")[0],
    "line 9: RGB_R is empty": PLAIN[: PLAIN.index("\n8,") + 2],
    "line 3: LAB_L is '#DIV/0!'": PLAIN.replace("4.5,", "#DIV/0!,"),
    "LAB_B is missing": sheet("R,G,B,L*,a*", rows(RGB, LAB[:, :2])),
    "one column of LAB_L, and has 2": sheet("R,G,B,L*,a*,b*,L*,a*,b*", rows(RGB, LAB, LAB)),
    "line 10: a second table": PLAIN + sheet("ID,L*,a*,b*,R,G,B", rows(IDS, LAB, RGB)),
    "illuminant D65": sheet("ID,R,G,B,L*(D65),a*(D65),b*(D65)"),
    "10° observer": "Observer: 10\n" + PLAIN,
    "illuminant A": sheet("R,G,B,L,a,b,Illuminant", rows(RGB, LAB, ["A"] * 8)),
}


@pytest.mark.parametrize("oddity", SAME)
def test_oddities_change_nothing(read, oddity):
    assert_is_sample(read(SAME[oddity]))


@pytest.mark.parametrize("message", REFUSED)
def test_faults_are_named(read, message):
    with pytest.raises(MeasurementError, match=message):
        read(REFUSED[message])


def test_yellow_is_told_from_luminance(read):
    inks = np.column_stack([100 - RGB / 2.55, np.zeros(8)])
    patches = read(sheet("C,M,Y,K,X,Y,Z", rows(inks, XYZ)))
    np.testing.assert_allclose(patches.device, inks / 100, atol=1e-6)
    np.testing.assert_allclose(patches.xyz, XYZ, atol=1e-6)


@pytest.mark.parametrize("name", ["{}", "{} nm", "R({})", "{}nm (%)"])
def test_bands_may_have_bare_names(read, name):
    text = sheet("R,G,B," + ",".join(map(name.format, BANDS)), rows(RGB, spectra() * 100))
    np.testing.assert_allclose(read(text).xyz, read(spectral()).xyz)


def test_a_column_of_conditions_is_chosen_from(read):
    data = rows(RGB, LAB + 1, ["M0"] * 8) + rows(RGB, LAB, ["M2"] * 8)
    assert_is_sample(read(sheet("R,G,B,L,a,b,Condition", data), condition="M2"))
