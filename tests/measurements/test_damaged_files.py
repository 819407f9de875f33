import re
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import example, given, settings, strategies as st

from iccgen.errors import MeasurementError
from iccgen.measurements import (
    Measurements,
    embedded_text,
    require_buildable,
)
from tests.measurements.samples import (
    BANDS,
    IDS,
    LAB,
    NAMES,
    RGB,
    RGB_FIELDS,
    cgats,
    cxf,
    rows,
    sheet,
    spectral,
)

SAMPLES = {
    "cgats": cgats(header='TOTAL_INK_LIMIT "300"\nOBSERVER "2"'),
    "spectral": spectral('SPECTRAL_START_NM "400"\nSPECTRAL_END_NM "700"', bands=BANDS[2:-3:2]),
    "embedded": embedded_text(Measurements.from_arrays("rgb", RGB / 255, lab=LAB)),
    "csv": sheet(),
    "cxf": cxf(),
}
PIECES = [
    "",
    " ",
    "\t",
    "\n",
    "\r",
    "\0",
    '"',
    ",",
    ";",
    "#",
    "-",
    "<",
    "é",
    "²",
    "0",
    "255",
    "380",
]
PIECES += ["nan", "inf", "1e308", "-1e308", "1e-320", "END_DATA", "BEGIN_DATA", "LAB_L", "CMYK_K"]
EDITS = st.lists(st.tuples(st.integers(0, 10**6), st.sampled_from(PIECES)), min_size=1, max_size=4)


def assert_sound_or_refused(read, *contents):
    with suppress(MeasurementError):
        patches = read(*contents)
        assert len(patches) == len(patches.xyz) == len(patches.ids) == len(patches.places) > 0
        assert np.isfinite(patches.xyz).all()
        assert 0 <= patches.device.min() <= patches.device.max() <= 1
        require_buildable(patches)


def edited(text, edits):
    words = re.findall(r"[\w.-]+|.", text, re.S)
    for place, piece in edits:
        words[place % len(words)] = piece
    return "".join(words)


@pytest.mark.parametrize("name", SAMPLES)
@settings(max_examples=200)
@given(edits=EDITS)
def test_an_edited_file_gives_measurements_or_our_error(read, name, edits):
    assert_sound_or_refused(read, edited(SAMPLES[name], edits))


@settings(max_examples=200)
@given(edits=EDITS, others=EDITS)
def test_edited_files_join_or_give_our_error(read, edits, others):
    chart = cgats(f"SAMPLE_ID SAMPLE_NAME {RGB_FIELDS}", rows(IDS, NAMES, RGB))
    colors = sheet("ID,Name,L,a,b", rows(IDS, NAMES, LAB))
    assert_sound_or_refused(read, edited(chart, edits[:1]), edited(colors, others[:1]), cgats())


@given(content=st.binary(max_size=200))
@example(content=bytes(36) + b"acsp")
def test_any_bytes_are_refused(read, content):
    with pytest.raises(MeasurementError):
        read(content)


@pytest.mark.parametrize("name", ["cgats", "cxf"])
def test_a_file_cut_anywhere_is_refused(read, name):
    text = SAMPLES[name].rstrip()
    for length in range(0, len(text), 7):
        with pytest.raises(MeasurementError):
            read(text[:length])
