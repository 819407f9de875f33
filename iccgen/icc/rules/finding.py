"""What a rule reports, and the list of all rules."""

from dataclasses import dataclass
from typing import Literal

RULES = {
    "size": "The header's size is the file's",
    "version": "The version is 2 or 4",
    "class": "The profile's class is one that ICC defines",
    "color-space": "The colour space and the connection space are valid",
    "date": "The creation date is a real one",
    "intent": "The header's rendering intent is valid",
    "illuminant": "The connection space's illuminant is D50",
    "reserved": "Reserved bytes are zero",
    "profile-id": "The profile ID matches the content",
    "tag-table": "The tag table can be read",
    "duplicate-tag": "No tag is listed twice",
    "tag-bounds": "Every tag lies inside the file",
    "alignment": "Every tag starts on a multiple of four bytes",
    "overlap": "Tags share all of their data or none",
    "padding": "Only zeros pad the tags, with no other gaps",
    "required-tag": "The tags that the class requires are there",
    "tag-type": "Every tag has a type that is allowed for it",
    "tag-data": "Every tag's content can be read",
    "text": "Texts are well formed, and the profile has a name",
    "white-point": "The media white is a possible white",
    "matrix": "The adaptation matrix and the primaries can be inverted",
    "colorants": "The colorant table lists every channel",
    "lut-channels": "Tables have the channels that the header calls for",
    "lut-structure": "Tables are made of a legal set of parts",
    "curve": "No curve is constant",
}


@dataclass(frozen=True)
class Finding:
    """An error can make software refuse or misread the profile. A warning is harmless in use."""

    rule: str  # a key of RULES
    severity: Literal["error", "warning"]
    message: str

    def __str__(self) -> str:
        return self.message


def error(rule: str, message: str) -> Finding:
    return Finding(rule, "error", message)


def warning(rule: str, message: str) -> Finding:
    return Finding(rule, "warning", message)
