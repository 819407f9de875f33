import numpy as np
import pytest

from iccgen.device import GRAY, RGB
from iccgen.errors import MeasurementError
from iccgen.models.misreads import screen
from iccgen.models.misreads.plausibility import check_belonging
from tests.models.charts import lattice, scattered
from tools.virtual_printer import GLOSSY, PRESS


@pytest.mark.parametrize(
    ("printer", "spoil", "cause"),
    [
        (GLOSSY, lambda device: device[:, ::-1], "R prints as B, B prints as R"),
        (GLOSSY, lambda device: 1 - device, "seem inverted"),
        (GLOSSY, lambda device: np.abs(device - [0, 0, 1]), "B prints as inverted B"),
        (GLOSSY, np.random.default_rng(0).permutation, "do not belong"),
        (PRESS, lambda device: np.roll(device, 1, axis=1), "C prints as K"),
        (PRESS, lambda device: 1 - device, "seem inverted"),
    ],
)
def test_wrong_device_values_are_refused_with_the_cause(printer, spoil, cause):
    device = scattered(200, printer.space.size)
    with pytest.raises(MeasurementError, match=cause):
        screen(printer.space, spoil(device), printer.measure(device, 1))


@pytest.mark.parametrize("device", [lattice(7, 3), scattered(343, 3)])
@pytest.mark.parametrize("start", [0, 170])
@pytest.mark.parametrize(("shift", "fault"), [(1, "late"), (-1, "early")])
def test_a_skipped_or_doubled_patch_is_refused(device, start, shift, fault):
    lab = GLOSSY.measure(device, 1)
    lab[start:] = np.roll(lab, shift, axis=0)[start:]
    with pytest.raises(MeasurementError, match=f"one row {fault}"):
        screen(RGB, device, lab)


def test_one_colour_throughout_is_refused():
    with pytest.raises(MeasurementError, match="do not belong"):
        screen(RGB, lattice(4, 3), np.tile([95.0, 0, 0], (64, 1)))


@pytest.mark.parametrize("gamma", [0.45, 1, 2.2])
def test_a_ramp_in_order_is_kept_whatever_its_tone_curve(gamma):
    device = lattice(52, 1)
    assert screen(GRAY, device, (5 + 90 * device**gamma) * [1, 0, 0]).kept.all()


def test_unusual_inks_are_not_taken_for_swapped_ones():
    device = scattered(200, 3)
    check_belonging(RGB, device, GLOSSY.measure(device, 1) * [1, 0.02, 0.02])
