"""Colours as people type them: 255 128 0, #ff8000, C=0 M=50 Y=100 K=0, 50,5; -20; 3."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from iccgen.arrays import Floats
from iccgen.device import DeviceSpace
from iccgen.errors import SettingsError
from iccgen.icc.evaluation import XYZ_FULL_SCALE
from iccgen.lut import decode_lab, encode_lab

LAB = DeviceSpace("Lab", ("L*", "a*", "b*"), additive=True)

_LAB_LOW, _LAB_HIGH = (0, -200, -200), (120, 200, 200)  # fluorescent papers pass L* 100
_MINUS_SIGNS = str.maketrans("−–", "--")
_HEX = re.compile(r"#([0-9a-f]{6}|[0-9a-f]{3})")
_COMMENT = re.compile(r"#(\s|#|$).*")  # not a hex colour, nor a spreadsheet's #DIV/0!
_QUOTED_DECIMAL = re.compile(r'"(-?\d+),(\d+)"')
_THOUSANDS = re.compile(r"(?<![\d.,])\d\d?[.,]\d{3}(?![\d.,])")
_SPACE_NAME = re.compile(r"\b(rgb|cmyk|lab|xyz)\b")
_LABEL = re.compile(r"(?<![\w.])([a-z])(?![a-z_])\*?")
_SEPARATOR = re.compile(r"""(?:[\s;"'()\[\]=:/]|,(?!\d)|(?<!\d),)+""")
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?%?")
_LONGEST_LINE = 1000


@dataclass(frozen=True)
class Units:
    """How a space's colours are written. Lab is Lab, and other channels run from 0 to `full`."""

    space: DeviceSpace
    scale: float | None = None

    def __post_init__(self) -> None:
        if self.scale is not None and not 1 <= self.scale <= 65535:
            raise SettingsError(f"scale must be from 1 to 65535, not {self.scale:g}")

    @property
    def is_lab(self) -> bool:
        return self.space.name == "Lab"

    @property
    def full(self) -> float:
        if self.space.name == "XYZ":
            return (self.scale or 100) * XYZ_FULL_SCALE
        return self.scale or (255 if self.space.additive else 100)

    def encode(self, written: Floats) -> Floats:
        return encode_lab(written).clip(0, 1) if self.is_lab else written / self.full

    def decode(self, values: Floats) -> Floats:
        return decode_lab(values) if self.is_lab else values * self.full


def read_arguments(arguments: Sequence[str], units: Units) -> Floats:
    """Each argument is a colour, or else together they are one."""
    try:
        _color(arguments[0], units)
    except ValueError:
        return read_lines([" ".join(arguments)], units, place="")
    return read_lines(arguments, units, place="")


def read_lines(lines: Iterable[str], units: Units, place: str = "line {}: ") -> Floats:
    """One colour a line. Empty lines, comments, and titles above the first colour are skipped."""
    rows: list[list[float]] = []
    for number, line in enumerate(lines, 1):
        text = _COMMENT.sub("", _QUOTED_DECIMAL.sub(r"\1.\2", line.lower())).strip(' \t\r\n,;"`')
        try:
            if text and (rows or not _is_title(text, units)):
                rows.append(_color(text, units))
        except ValueError as cause:
            raise SettingsError(f"{place.format(number)}{line.strip()[:60]!r} {cause}") from None
    return _checked(rows, units)


def _is_title(text: str, units: Units) -> bool:
    if re.search(r"[\d#]|\bnan\b|^[a-f]{3,6}$", text):  # the last is hex without its #
        return False
    letters = re.findall(r"(?<![a-z])[a-z](?![a-z])", text)
    if len(letters) > 2:  # the names of the columns
        _check_labels(letters, units)
    return True


def _color(text: str, units: Units) -> list[float]:
    if len(text) > _LONGEST_LINE:
        raise ValueError("is too long to be a colour")
    text = text.strip().lower().translate(_MINUS_SIGNS)
    if found := _HEX.fullmatch(text):
        _check_labels("rgb", units)
        digits = found[1] if len(found[1]) == 6 else "".join(digit * 2 for digit in found[1])
        return [code * units.full / 255 for code in bytes.fromhex(digits)]
    if units.full > 1000 and not units.is_lab and (found := _THOUSANDS.search(text)):
        raise ValueError(f"has {found[0]}, which may be thousands or a fraction; write it plainly")
    for name in _SPACE_NAME.findall(text):
        _check_labels(name, units)
    text = _SPACE_NAME.sub(" ", text)
    if labels := _LABEL.findall(text):
        _check_labels(labels, units)
    fields = _SEPARATOR.sub(" ", _LABEL.sub(" ", text).replace(" %", "%")).split()
    values = [_value(field, units) for field in _settle_commas(fields)]
    if len(values) != units.space.size:
        raise ValueError(f"has {len(values)} values, and {_expected(units)}")
    low, high = (_LAB_LOW, _LAB_HIGH) if units.is_lab else ([0] * 15, [units.full] * 15)
    for name, value, least, most in zip(units.space.channels, values, low, high):
        if not least <= value <= most:
            advice = "" if units.is_lab else "; --scale sets another range"
            raise ValueError(f"has {name} {value:g}, outside {least:g} to {most:g}{advice}")
    return values


def _settle_commas(fields: list[str]) -> list[str]:
    """Commas between digits are decimal if something else separates the values."""
    if len(fields) > 1 and not any("." in field or field.count(",") > 1 for field in fields):
        return [field.replace(",", ".") for field in fields]
    return [part for field in fields for part in field.split(",")]


def _value(field: str, units: Units) -> float:
    if not _NUMBER.fullmatch(field):
        raise ValueError(f"has {field[:20]!r} where a number should be")
    if not field.endswith("%"):
        return float(field)
    if units.is_lab:
        raise ValueError("is in percent, and Lab is expected")
    return float(field[:-1]) / 100 * units.full


def _check_labels(letters: Sequence[str], units: Units) -> None:
    if list(letters) != [name[:1].lower() for name in units.space.channels]:
        advice = "; add --inverse to start from Lab" if "".join(letters) == "lab" else ""
        raise ValueError(f"names {' '.join(letters).upper()}, and {_expected(units)}{advice}")


def _expected(units: Units) -> str:
    return f"{units.space.size} are expected: {' '.join(units.space.channels)}"


def _checked(rows: list[list[float]], units: Units) -> Floats:
    if not rows:
        raise SettingsError(f"no colours were given; each is {' '.join(units.space.channels)}")
    values = np.array(rows)
    if not units.is_lab and units.scale is None and 0 < values.max() <= 1:
        raise SettingsError(
            "no value is above 1, so the range is unclear: "
            f"add --scale 1, or --scale {Units(units.space).full:.0f} if they are really that small"
        )
    return values
