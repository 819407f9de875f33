import colour
import numpy as np
import pytest

from iccgen.color.ipt import lab_to_lpt, lpt_to_lab
from iccgen.color.lab import hue
from iccgen.color.rgb import RGB_SPACES, SRGB


def test_hue_is_ipt_hue():
    rgb = np.random.default_rng(1).uniform(0.1, 1, (1000, 3))
    rgb = rgb[np.ptp(rgb, axis=1) > 0.2]
    expected = hue(colour.XYZ_to_IPT(colour.sRGB_to_XYZ(rgb)))
    turn = np.angle(np.exp(1j * (hue(lab_to_lpt(SRGB.to_lab(rgb))) - expected)), deg=True)
    assert np.abs(turn).max() < 0.2


def test_greys_have_no_chroma():
    greys = np.linspace(0, 100, 11)[:, None] * [1, 0, 0]
    assert lab_to_lpt(greys) == pytest.approx(greys, abs=1e-9)


def test_round_trip():
    lab = RGB_SPACES["adobe-rgb"].to_lab(np.random.default_rng(2).random((2000, 3)) ** 2)
    assert lpt_to_lab(lab_to_lpt(lab)) == pytest.approx(lab, abs=0.01)
