from tests.support import FIXTURES, RGB_FIXTURE
from tools import benchmark


def test_it_scores_a_build_on_patches_that_it_never_saw(capsys):
    benchmark.main(
        [str(RGB_FIXTURE), "--test", str(FIXTURES / "simulated-rgb-test.txt"), "--no-peer"]
    )
    title, _, row = capsys.readouterr().out.splitlines()
    name, _, held_out, _, inside, _, skin, _ = row.split()
    assert (name, "600 patches to build from, 100 held out" in title) == ("iccgen", True)
    assert 0.05 < float(held_out) < 0.3
    assert 0 < float(inside) < float(skin) < 0.1
