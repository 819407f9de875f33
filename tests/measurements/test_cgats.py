import pytest
from hypothesis import given, strategies as st

from iccgen.errors import MeasurementError
from iccgen.measurements import format_cgats, parse_cgats, quoted, read_measurements
from tests.measurements.samples import (
    IDS,
    LAB,
    LAB_FIELDS,
    NAMES,
    RGB,
    RGB_FIELDS,
    assert_is_sample,
    cgats,
    rows,
)

NAMED = cgats(f"SampleID SampleName {RGB_FIELDS} {LAB_FIELDS}", rows(IDS, NAMES, RGB, LAB))
CALIBRATION = cgats(f"RGB_I {RGB_FIELDS}", [["0"] * 4, ["1"] * 4], 'DEVICE_CLASS "DISPLAY"', "CAL")
EXTREMES = cgats(
    f"INDEX {RGB_FIELDS} XYZ_X XYZ_Y XYZ_Z", [["0"] + ["100"] * 6], 'DENSITY_EXTREME_VALUES "8"', ""
)
SAME = {
    "plain": NAMED,
    "CR": NAMED.replace("\n", "\r"),
    "CRLF and a byte order mark": "\ufeff" + NAMED.replace("\n", "\r\n"),
    "8-bit comment": NAMED.encode().replace(b"\n", b"\n# 2\xb0 \x85 M\xfcller\n", 1),
    "spaces": NAMED.replace("\t", "   "),
    "lower case": NAMED.lower(),
    "padded by a spreadsheet": NAMED.replace("\n", "\t\t\t\n"),
    "saved with commas": NAMED.replace("\t", ",").replace("\n", ",,\n"),
    "saved with semicolons": NAMED.replace("\t", ";").replace(".", ","),
    "every cell quoted": "\n".join(
        '"' + line.replace("\t", '"\t"') + '"' for line in NAMED.split("\n")
    ),
    "decimal commas": NAMED.replace(".", ","),
    "empty rows and comments": NAMED.replace("\n3\t", " # odd\n\n\t\t\n# note\n3\t"),
    "quoted name": NAMED.replace("A2", '"deep # black"'),
    "bare spaces in a name": NAMED.replace("A2", "deep black"),
    "empty name": NAMED.replace("A2", ""),
    "wrapped rows": NAMED.replace("\t", " ")
    .replace(" 95.0", "\n95.0")
    .replace(" LAB_L", "\nLAB_L"),
    "format on one line": NAMED.replace("FORMAT\nSample", "FORMAT Sample").replace(
        "B\nEND", "B END"
    ),
    "too low a count": NAMED.replace("SETS\t8", "SETS\t5"),
    "no first line": NAMED.removeprefix("CGATS.17\n"),
    "end-of-file bytes": NAMED.rstrip() + "\0\0\x1a",
    "calibration table": NAMED + CALIBRATION,
    "calibration table first": CALIBRATION + NAMED,
    "a chart's extra tables": NAMED + EXTREMES,
    "a table a page": cgats(data=rows(IDS, RGB, LAB)[:5]) + cgats(data=rows(IDS, RGB, LAB)[5:]),
}
REFUSED = {
    "cut short: it ends before END_DATA;": NAMED[:-30],
    "cut short: it ends before END_DATA_FORMAT": NAMED[:50],
    "cut short: it ends before BEGIN_DATA": "CTI3\n\nDESCRIP",
    "line 6: END_DATA_FORMAT is missing": NAMED.replace("END_DATA_FORMAT\n", ""),
    "NUMBER_OF_SETS is 9 but there are 8 rows": NAMED.replace("SETS\t8", "SETS\t9"),
    "line 9: 7 values for 8 columns": NAMED.replace("\t4.5", ""),
    "line 15: 7 values for 8 columns": NAMED.replace("\t55.0", ""),
    "line 9: 9 values for 8 columns": NAMED.replace("\t4.5", "\t4\t5"),
    "line 9: LAB_L is 'nan', not a finite number": NAMED.replace("\t4.5", "\tnan"),
    "line 9: LAB_L is '1e999'": NAMED.replace("\t4.5", "\t1e999"),
    "line 9: LAB_L is empty": NAMED.replace("\t4.5", "\t"),
    "no patches": cgats(data=[]),
    "empty": "\n",
    "UTF-16": NAMED.encode("utf-16"),
    "limit of 100 tables": NAMED * 101,
    "limit of 2,000 columns": cgats("X " * 2001),
    "limit of 1,000,000 lines": NAMED + "\n" * 1_000_001,
}


@pytest.mark.parametrize("oddity", SAME)
def test_oddities_change_nothing(read, oddity):
    assert_is_sample(read(SAME[oddity]))


@pytest.mark.parametrize("message", REFUSED)
def test_damage_is_named(read, message):
    with pytest.raises(MeasurementError, match=f"file0.*{message}"):
        read(REFUSED[message])


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(MeasurementError, match=r"absent\.txt: cannot be read"):
        read_measurements(tmp_path / "absent.txt")


def test_names_become_places_even_past_column_z(read):
    assert read(NAMED).places == tuple(NAMES)
    assert read(NAMED.replace("C1", "[1").replace("C2", "a2")).places[-2:] == ("AA1", "AG2")
    assert set(read(NAMED.replace("A2", "black")).places) == {""}


printable = st.text(st.characters(min_codepoint=32, max_codepoint=126), max_size=12)


@given(st.lists(st.tuples(printable, printable), min_size=1, max_size=5))
def test_written_text_reads_back(pairs):
    data = [[quoted(first), quoted(second), "1.5"] for first, second in pairs]
    text = format_cgats("CTI2", {"STEPS_IN_PASS": 16}, ["SAMPLE_ID", "SAMPLE_LOC", "RGB_R"], data)
    (table,) = parse_cgats(text, "text")
    assert (table.kind, table.keywords["STEPS_IN_PASS"]) == ("CTI2", "16")
    assert list(zip(table.column("SAMPLE_ID"), table.column("SAMPLE_LOC"))) == pairs
    assert table.numbers("RGB_R").tolist() == [[1.5]] * len(pairs)
