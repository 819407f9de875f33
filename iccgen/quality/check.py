"""The outcome of checking a profile."""

from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from iccgen.quality.behavior import Behavior
from iccgen.quality.comparison import Comparison
from iccgen.quality.printer import Printer
from iccgen.quality.results import Result


@dataclass(frozen=True, eq=False)
class Check:
    name: str  # the profile's description, or else its file's name
    kind: str  # such as "ICC v4.3 CMYK output profile"
    results: tuple[Result, ...]
    behavior: Behavior | None  # None if only the structure was checked
    comparison: Comparison | None  # None without measurements
    sources: tuple[Path, ...]  # the files that were read
    printer: Printer = field(repr=False)

    def __bool__(self) -> bool:
        """So that `assert check_profile(...)` can fail."""
        return self.passed

    @property
    def passed(self) -> bool:
        """Warnings do not fail a profile."""
        return not self.failures

    @property
    def failures(self) -> tuple[Result, ...]:
        return tuple(result for result in self.results if result.status == "fail")

    @property
    def warnings(self) -> tuple[Result, ...]:
        return tuple(result for result in self.results if result.status == "warning")

    @property
    def verdict(self) -> str:
        """One sentence, in plain words."""
        if any(not result.is_limit for result in self.failures):
            return "This profile has faults, and should not be used as it is."
        if self.failures:
            return "This profile does not match the measurements closely enough."
        state = "is well formed, but its colours were not judged"
        if self.behavior:
            state = "is ready to print with"
        count = len(self.warnings)
        remark = f"; see the {'warning' if count == 1 else f'{count} warnings'}" if count else ""
        return f"This profile {state}{remark}."

    def to_dict(self) -> dict[str, Any]:
        """Plain data, ready for JSON."""
        comparison = self.comparison
        return {
            "passed": self.passed,
            "verdict": self.verdict,
            "name": self.name,
            "kind": self.kind,
            "results": [asdict(result) for result in self.results],
            "behavior": self.behavior and asdict(self.behavior),
            "comparison": comparison
            and {
                "basis": comparison.basis,
                "count": comparison.count,
                "own_patches": comparison.own_patches,
                "caveat": comparison.caveat,
                **comparison.figures,
                "worst": [asdict(patch) for patch in comparison.worst],
                "misreads": [asdict(patch) for patch in comparison.misreads],
            },
        }
