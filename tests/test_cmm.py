import numpy as np
import pytest

from iccgen import cmm
from iccgen.color.rgb import SRGB
from iccgen.errors import ProfileError, SettingsError


def test_srgb_has_its_published_colours_in_any_shape():
    rgb = np.random.default_rng(0).random((2, 4, 3))
    assert cmm.to_lab(rgb, cmm.SRGB) == pytest.approx(SRGB.to_lab(rgb), abs=0.03)
    assert cmm.to_lab(np.array([1.0, 0, 0]), cmm.SRGB) == pytest.approx(
        [54.29, 80.8, 69.9], abs=0.1
    )
    assert cmm.to_lab(np.empty((0, 3)), cmm.SRGB).shape == (0, 3)


def test_inks_run_from_zero_to_one_and_compensation_reaches_black(cmyk_profile):
    press = cmyk_profile.read_bytes()
    assert cmm.to_lab(np.array([0, 0, 0, 1.0]), press)[0] < 20
    shadow = np.array([5.0, 0, 0])
    plain = cmm.from_lab(shadow, press)
    compensated = cmm.from_lab(shadow, press, black_point_compensation=True)
    assert 0.8 < plain.max() <= 1
    assert cmm.to_lab(compensated, press)[0] > cmm.to_lab(plain, press)[0] + 1


@pytest.mark.parametrize(
    ("profile", "message"),
    [
        (b"text" * 100, "not an ICC profile"),
        (cmm.SRGB[:200], "damaged"),
        (cmm.SRGB[:12] + b"link" + cmm.SRGB[16:], "device link"),
        (cmm.SRGB[:16] + b"7CLR" + cmm.SRGB[20:], "7CLR"),
    ],
    ids=["text", "cut", "link", "seven inks"],
)
def test_unusable_profiles_are_named(profile, message):
    with pytest.raises(ProfileError, match=message):
        cmm.to_lab(np.zeros(3), profile)


def test_wrong_calls_are_refused():
    with pytest.raises(ProfileError, match="takes 3 values"):
        cmm.to_lab(np.zeros((3, 4)), cmm.SRGB)
    with pytest.raises(SettingsError, match="intent"):
        cmm.to_lab(np.zeros(3), cmm.SRGB, "vivid")
