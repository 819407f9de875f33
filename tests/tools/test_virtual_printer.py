import numpy as np
import pytest

from iccgen.color.difference import delta_e
from iccgen.measurements import format_cgats, read_measurements
from tests.support import CMYK_FIXTURE, FIXTURES
from tools.make_fixtures import fixtures
from tools.virtual_printer import GLOSSY, PRESS, PRINTERS, main


def chart(folder, fields, rows, **keywords):
    path = folder / "chart.ti2"
    path.write_text(format_cgats("CTI2", keywords, fields.split(), map(str.split, rows)))
    return path


def test_the_press_is_like_a_real_one():
    real = read_measurements(CMYK_FIXTURE)
    assert delta_e(PRESS.true_lab(real.device), real.absolute_lab).mean() < 6  # it is not fitted


@pytest.mark.parametrize("printer", PRINTERS.values(), ids=PRINTERS)
def test_more_ink_is_darker(printer):
    ramp = printer.space.ink(np.linspace(0, 1, 50)[:, None] * np.ones(printer.space.size))
    assert (np.diff(printer.true_lab(ramp)[:, 0]) < 0).all()


def test_noise_is_seeded_and_drift_is_as_large_as_asked():
    device = np.random.default_rng(0).random((200, 3))
    assert (GLOSSY.measure(device, 1) == GLOSSY.measure(device, 1)).all()
    assert 0.1 < delta_e(GLOSSY.measure(device, 1), GLOSSY.measure(device, 2)).mean() < 0.3
    assert 1 < delta_e(GLOSSY.drifted(2).true_lab(device), GLOSSY.true_lab(device)).mean() < 3


def test_the_fixtures_are_what_the_script_writes(tmp_path):
    for name, text in fixtures().items():
        (tmp_path / name).write_text(text)
        fresh, kept = read_measurements(tmp_path / name), read_measurements(FIXTURES / name)
        assert fresh.xyz == pytest.approx(kept.xyz, abs=1e-4)
        assert "Simulated" in (FIXTURES / name).read_text()


def test_the_command_measures_a_chart_without_its_padding(tmp_path):
    rows = ['1 "A2" 0 0 0 0', '2 "A1" 100 20 0 50', '0 "A3" 0 0 0 0']
    fields = "SAMPLE_ID SAMPLE_LOC CMYK_C CMYK_M CMYK_Y CMYK_K"
    main([str(chart(tmp_path, fields, rows, COLOR_REP="CMYK", TOTAL_INK_LIMIT=280))])
    measured = read_measurements(tmp_path / "chart.ti3")
    assert (measured.places, measured.space.ink_limit) == (("A2", "A1"), 2.8)
    assert delta_e(measured.absolute_lab, PRESS.true_lab(measured.device)).max() < 0.5


@pytest.mark.parametrize(("field", "paper"), [("GRAY_W", 0), ("GRAY_K", 1)])
def test_grey_charts_print_the_right_way_up(tmp_path, field, paper):
    main([str(chart(tmp_path, f"SAMPLE_ID {field}", ["1 100", "2 0"]))])
    assert read_measurements(tmp_path / "chart.ti3").xyz[:, 1].argmax() == paper


def test_the_command_refuses_the_wrong_printer_and_keeps_old_measurements(tmp_path, capsys):
    path = str(chart(tmp_path, "SAMPLE_ID RGB_R RGB_G RGB_B", ["1 100 100 100"]))
    main([path])
    for arguments, message in ([path, "--printer", "press"], "is CMYK"), ([path], "exists"):
        with pytest.raises(SystemExit):
            main(arguments)
        assert message in capsys.readouterr().err
