"""Which files are written, through the API and the installed command."""

from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image

from iccgen.errors import OutputError, SettingsError
from iccgen.images import apply_profile_to_file, apply_profile_to_files
from tests.images.support import ADOBE, assert_close, expected, noise
from tests.support import RELATIVE, run_iccgen


@pytest.fixture(autouse=True)
def images(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("other").mkdir()
    for name in "a.png", "a.tif", "b.png", "other/B.PNG":
        Image.fromarray(noise()).save(name)


def test_a_batch_goes_on_past_a_bad_image(rgb_profile):
    Path("bad.jpg").write_bytes(b"\xff\xd8\xff junk")
    run = run_iccgen(
        "apply",
        "bad.jpg",
        "gone.png",
        "a.tif",
        "-p",
        rgb_profile,
        "-o",
        "out",
        "--intent",
        "relative",
        "--no-bpc",
    )
    assert run.returncode == 2
    assert "bad.jpg: damaged" in run.stderr
    assert "gone.png: cannot be read" in run.stderr
    assert "2 of 3 images" in run.stderr
    assert "[3/3] a.tif" in run.stdout
    assert "taken as sRGB" in run.stdout
    assert list(Path("out").iterdir()) == [Path("out/a.tif")]
    wanted = expected(noise(), rgb_profile, intent=RELATIVE, compensate=False)
    assert_close(tifffile.imread("out/a.tif"), wanted)


def test_the_command_proofs(cmyk_profile):
    Image.fromarray(np.array([[[255] * 3, [0, 0, 255]]], "u1")).save("in.png")
    options = ["--proof", "--paper-white", "--gamut-warning"]
    run = run_iccgen("apply", "in.png", "--profile", cmyk_profile, "-o", "proof.png", *options)
    assert run.returncode == 0, run.stderr
    with Image.open("proof.png") as proof:
        assert 230 < proof.getpixel((0, 0))[0] < 250
        assert proof.getpixel((1, 0)) == (255, 0, 255)


def test_inputs_are_never_replaced():
    before = Path("a.png").read_bytes()
    Path("link.png").hardlink_to("a.png")
    Path("profile.tif").write_bytes(ADOBE)
    for output in "a.png", "other/../a.png", "link.png", ".", "profile.tif":
        with pytest.raises(OutputError, match="is an input"):
            apply_profile_to_file("a.png", "profile.tif", output)
    Path("other/b.png").symlink_to("../a.png")
    results = apply_profile_to_files(["b.png", "a.png"], ADOBE, "other", force=True)
    assert "is an input" in str(results[0].error)
    assert Path("a.png").read_bytes() == before


def test_files_in_the_folder_are_replaced_only_by_force():
    Path("other/a.png").write_text("mine")
    (applied,) = apply_profile_to_files(["a.png"], ADOBE, "other")
    assert "--force" in str(applied.error)
    assert Path("other/a.png").read_text() == "mine"
    (applied,) = apply_profile_to_files(["a.png"], ADOBE, "other", force=True)
    assert applied.output.read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("names", "kind"), [(["b.png", "other/B.PNG"], None), (["a.png", "a.tif"], "tiff")]
)
def test_two_images_with_one_output_stop_everything(names, kind):
    with pytest.raises(OutputError, match="would both become"):
        apply_profile_to_files(names, ADOBE, "out", format=kind)
    assert not Path("out").exists()


def test_output_names():
    results = apply_profile_to_files(["a.png", "./a.png", "b.png"], ADOBE, "new/", format="jpeg")
    assert [applied.output.name for applied in results] == ["a.jpg", "b.jpg"]
    with pytest.raises(OutputError, match="give -o a folder"):
        apply_profile_to_files(["a.png", "b.png"], ADOBE, "one.tif")
    with pytest.raises(OutputError, match="must end in"):
        apply_profile_to_file("a.png", ADOBE, "out.webp")
    with pytest.raises(SettingsError, match="not the name of a TIFF"):
        apply_profile_to_files(["a.png"], ADOBE, "out.png", format="tiff")


def test_a_name_with_no_suffix_is_a_folder_however_many_images_match():
    for images in Path().glob("a.p*"), "b.png":
        (applied,) = apply_profile_to_files(images, ADOBE, "out")
        assert applied.output == Path("out", applied.image.name)
        assert applied.output.is_file()


def test_a_folder_is_not_an_image():
    (applied,) = apply_profile_to_files(["other"], ADOBE, "out/")
    assert "other: is a folder" in str(applied.error)
