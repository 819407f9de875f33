from xml.etree import ElementTree

import numpy as np
import pytest

from tests.support import CMYK_FIXTURE, FIXTURES, RGB_FIXTURE
from tools import neighborhood_experiment, rbf_experiment


def figures(capsys, columns):
    rows = [line.split("|") for line in capsys.readouterr().out.splitlines()[4:]]
    return np.array([row[-1 - columns : -1] for row in rows], float)


def test_table_1_on_the_laser_printer(capsys):
    neighborhood_experiment.main(["--runs", "1"])
    mean, p95, worst = figures(capsys, 3).T
    assert len(mean) == 8
    assert ((mean > 3) & (mean < 4.5) & (mean < p95) & (p95 < worst)).all()
    assert worst[1] < worst[0]  # ridge steadies the smallest neighbourhoods


def test_table_1_on_files(capsys):
    neighborhood_experiment.main([str(RGB_FIXTURE), str(FIXTURES / "simulated-rgb-test.txt")])
    mean = figures(capsys, 3)[:, 0]
    assert ((mean > 0.2) & (mean < 1.5)).all()


def test_table_1_refuses_cmyk(capsys):
    with pytest.raises(SystemExit):
        neighborhood_experiment.main([str(CMYK_FIXTURE)] * 2)
    assert "RGB" in capsys.readouterr().err


def test_the_rbf_experiment_tabulates_and_plots(capsys, tmp_path):
    rbf_experiment.main(["-o", str(tmp_path / "plot.svg"), "--centers", "20", "60"])
    tetrahedral, *radial = figures(capsys, 2)
    assert len(radial) == 6
    assert (radial < tetrahedral).all()
    labels = {
        text.strip() for text in ElementTree.parse(tmp_path / "plot.svg").getroot().itertext()
    }
    assert labels >= {*rbf_experiment.KERNELS, "tetrahedral"}


def test_a_cmyk_profile_can_be_the_printer(cmyk_profile):
    prints = rbf_experiment.print_charts(cmyk_profile)
    assert prints.training_lab[0] == pytest.approx([95, 0, -2], abs=0.1)  # FOGRA39's paper
    assert prints.radial("multiquadric", 120)[1][0] < prints.tetrahedral()[0]
