"""What a rule reports. docs/icc-format.md lists the rules."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Finding:
    """An error can make software refuse or misread the profile. A warning is harmless in use."""

    rule: str
    severity: Literal["error", "warning"]
    message: str

    def __str__(self) -> str:
        return self.message


def error(rule: str, message: str) -> Finding:
    return Finding(rule, "error", message)


def warning(rule: str, message: str) -> Finding:
    return Finding(rule, "warning", message)
