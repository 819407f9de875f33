import numpy as np
import pytest

from iccgen.color.rgb import RGB_SPACES, SRGB
from iccgen.device import CMYK, RGB
from iccgen.quality.gamut import Gamut


def box(device):
    """60 high and 80 square. A fourth channel slides it 20 along a*."""
    slide = device[:, 3:].sum(1, keepdims=True) * [0, 20, 0]
    return device[:, :3] * [60, 80, 80] + [20, -40, -40] + slide


def test_volumes_of_known_solids():
    assert Gamut.of(RGB, box).volume == pytest.approx(60 * 80 * 80, rel=0.01)
    assert Gamut.of(CMYK, box).volume == pytest.approx(60 * 100 * 80, rel=0.01)


def test_an_ink_limit_cuts_the_solid():
    tetrahedron = Gamut.of(CMYK.limited(1, black_limit=0), box)
    assert tetrahedron.volume == pytest.approx(60 * 80 * 80 / 6, rel=0.02)


def test_srgb_agrees_with_counting_random_colours():
    span = np.array([100, 200, 220])
    lab = np.random.default_rng(0).random((300_000, 3)) * span - [0, 100, 120]
    inside = np.abs(SRGB.to_lab(SRGB.from_lab(lab)) - lab).max(1) < 1e-3
    assert Gamut.of(RGB, SRGB.to_lab).volume == pytest.approx(
        inside.mean() * span.prod(), rel=0.015
    )


def test_coverage():
    srgb, p3 = (Gamut.of(RGB, RGB_SPACES[name].to_lab) for name in ("srgb", "display-p3"))
    assert p3.coverage(srgb) > 0.995
    assert srgb.coverage(p3) == pytest.approx(srgb.volume / p3.volume, abs=0.01)


def test_a_slice_above_the_solid_is_empty():
    assert Gamut.of(RGB, box).slice(90).area == 0
