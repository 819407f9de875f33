import numpy as np
import pytest

from iccgen.device import CMYK
from iccgen.errors import MeasurementError
from iccgen.measurements import (
    Measurements,
)
from tests.measurements.samples import (
    BANDS,
    IDS,
    LAB,
    RGB,
    XYZ,
    assert_is_sample,
    spectra,
    spectral,
)


@pytest.mark.parametrize("colors", [{"lab": LAB.tolist()}, {"xyz": XYZ}], ids=["lab", "xyz"])
def test_from_arrays(colors):
    assert_is_sample(Measurements.from_arrays("RGB", (RGB / 255).tolist(), **colors))


def test_from_spectra(read):
    patches = Measurements.from_arrays("rgb", RGB / 255, spectra=spectra(), wavelengths=BANDS)
    np.testing.assert_allclose(patches.xyz, read(spectral()).xyz)


def test_grey_needs_no_second_axis():
    assert Measurements.from_arrays("gray", [1, 0], lab=LAB[:2]).device.shape == (2, 1)


REFUSED = {
    "divide 8-bit values by 255": {"device": RGB},
    r"shaped \(patches, 4\)": {"space": CMYK},
    "space must be": {"space": "hsv"},
    r"lab must be shaped \(8, 3\)": {"lab": LAB[1:]},
    r"lab\[0\] is not finite": {"lab": LAB * np.nan},
    "array of numbers": {"lab": [[1, 2, 3], [1]]},
    "exactly one of": {"xyz": XYZ},
    "divide percentages by 100": {"lab": None, "xyz": XYZ * 100},
    "need their wavelengths": {"lab": None, "spectra": spectra()},
    "8 entries": {"ids": ["a"]},
}


@pytest.mark.parametrize("message", REFUSED)
def test_bad_arrays_are_named(message):
    with pytest.raises(MeasurementError, match=message):
        Measurements.from_arrays(
            **{"space": "rgb", "device": RGB / 255, "lab": LAB} | REFUSED[message]
        )


@pytest.mark.parametrize("pick", [[2, 3], slice(2, 4), np.isin(IDS, [3, 4])], ids=str)
def test_select(read, pick):
    whole = read(spectral())
    part = whole.select(pick)
    assert (part.ids, len(part.places), len(part.sheets)) == (("3", "4"), 2, 2)
    for name in ("device", "xyz", "spectra"):
        np.testing.assert_array_equal(getattr(part, name), getattr(whole, name)[2:4])
    assert len(whole.select([])) == 0
