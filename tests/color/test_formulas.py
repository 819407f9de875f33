import colour
import numpy as np
import pytest

from iccgen.color.difference import delta_e, local_metric
from iccgen.color.lab import D50, lab_to_xyz, to_absolute, to_relative, xyz_to_lab
from iccgen.color.rgb import RGB_SPACES
from tests.support import LAB, SRGB, lcms

COLORS = np.random.default_rng(1).uniform([0, -110, -110], [100, 110, 110], (2, 2000, 3))


def test_lab_matches_colour_science_both_ways():
    xyz = colour.Lab_to_XYZ(COLORS, colour.XYZ_to_xy(D50))
    assert lab_to_xyz(COLORS) == pytest.approx(xyz, abs=1e-9)
    assert xyz_to_lab(xyz) == pytest.approx(COLORS, abs=1e-9)


def test_paper_is_relative_white():
    paper = np.array([0.85, 0.88, 0.79])
    assert to_relative(xyz_to_lab(paper), paper) == pytest.approx([100, 0, 0], abs=1e-9)
    assert to_absolute(to_relative(COLORS, paper), paper) == pytest.approx(COLORS, abs=1e-9)


@pytest.mark.parametrize("second", [COLORS[1], COLORS[0] + COLORS[1] / 50, COLORS[1] * [1, 0, 0]])
def test_delta_e_matches_colour_science(second):
    assert delta_e(COLORS[0], second) == pytest.approx(colour.delta_E(COLORS[0], second), abs=1e-9)


def test_local_metric_is_delta_e_for_small_steps():
    step = COLORS[1] * 1e-6
    length = np.linalg.norm(np.einsum("nij,nj->ni", local_metric(COLORS[0]), step), axis=1)
    assert length == pytest.approx(delta_e(COLORS[0], COLORS[0] + step), rel=1e-3)


def test_srgb_matches_littlecms():
    rgb = np.random.default_rng(2).random((500, 3))
    assert RGB_SPACES["srgb"].to_lab(rgb) == pytest.approx(lcms(rgb, SRGB, LAB), abs=0.02)


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ("display-p3", "Display P3"),
        ("adobe-rgb", "Adobe RGB (1998)"),
        ("prophoto", "ProPhoto RGB"),
    ],
)
def test_working_spaces_match_colour_science(ours, theirs):
    rgb = np.random.default_rng(3).uniform(0.1, 1, (500, 3))
    xyz = colour.RGB_to_XYZ(rgb, theirs, colour.XYZ_to_xy(D50), "Bradford", True)
    assert RGB_SPACES[ours].to_lab(rgb) == pytest.approx(xyz_to_lab(xyz), abs=0.1)
    assert RGB_SPACES[ours].from_lab(RGB_SPACES[ours].to_lab(rgb)) == pytest.approx(rgb)
