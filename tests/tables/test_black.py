"""Ink limits and black generation, through LittleCMS."""

from typing import get_args

import numpy as np
import pytest

from iccgen.color.difference import delta_e
from iccgen.color.lab import chroma
from iccgen.settings import BlackPreset
from tests.printers import profile
from tests.support import LAB, PERCEPTUAL, RELATIVE, SATURATION, lcms

PRESETS = get_args(BlackPreset)
GREYS = np.linspace(100, 0, 401)[:, None] * [1, 0, 0]


def preset(name):
    return profile("press") if name == "medium" else profile("press", black=name)


@pytest.mark.parametrize("intent", [PERCEPTUAL, RELATIVE, SATURATION])
@pytest.mark.parametrize(("total", "black", "version"), [(220, 85, 4), (160, 100, 2)])
def test_limits_hold_between_nodes(total, black, version, intent):
    data = profile("press", ink_limit=total, black_limit=black, icc_version=version)
    lab = np.random.default_rng(1).uniform([0, -70, -70], [60, 70, 70], (100_000, 3))
    ink = 100 * lcms(np.vstack([lab, GREYS]), LAB, data, intent)
    assert total - 10 < ink.sum(1).max() <= total + 0.02
    assert black - 1 < ink[:, 3].max() <= black + 0.01


@pytest.mark.parametrize("intent", [PERCEPTUAL, RELATIVE, SATURATION])
@pytest.mark.parametrize("name", PRESETS)
def test_black_never_falls_as_grey_darkens(name, intent):
    ink = lcms(GREYS, LAB, preset(name), intent)
    assert (np.maximum.accumulate(ink[:, 3]) - ink[:, 3]).max() < 1e-4
    assert np.abs(np.diff(ink, axis=0)).max() < 0.04


def test_presets_run_from_no_black_to_no_colour():
    inks = np.array([lcms([[55, 0, 0]], LAB, preset(name))[0] for name in PRESETS])
    assert inks[0, 3] == 0
    assert (np.diff(inks[:, 3]) > 0).all()
    assert inks[-1, :3].max() < 0.08


def test_black_starts_where_it_is_told_to():
    data = profile("press", black_start=50, black_strength=80, grid=25)
    assert lcms([[85, 0, 0], [70, 0, 0]], LAB, data)[:, 3].max() < 0.002
    assert lcms([[35, 0, 0]], LAB, data)[0, 3] > 0.6


@pytest.mark.parametrize("name", PRESETS[1:])
def test_no_preset_but_none_gives_up_gamut(name):
    device = np.random.default_rng(2).uniform(-0.3, 1.3, (5000, 4)).clip(0, 1)
    data = preset(name)
    wanted = lcms(device[device.sum(1) <= 3], data, LAB)
    errors = delta_e(lcms(lcms(wanted, LAB, data), data, LAB), wanted)
    assert errors.mean() < 0.15
    assert errors.max() < 1.5


@pytest.mark.parametrize("name", PRESETS)
def test_pure_yellow_stays_pure(name):
    data, yellows = preset(name), np.linspace(0, 1, 41)[:, None] * [0, 0, 1, 0]
    ink = lcms(lcms(yellows, data, LAB), LAB, data)
    assert ink[:, [0, 1, 3]].max() < 0.5 / 255
    assert ink[:, 2] == pytest.approx(yellows[:, 2], abs=0.015)


def test_black_is_no_violet_without_black_ink():
    data = preset("none")
    assert chroma(lcms(lcms([0, 0, 0], LAB, data), data, LAB)) < 9
