"""Whether a profile is valid and whether it is good, from its bytes alone, whoever made it."""

from iccgen.quality.behavior import Behavior
from iccgen.quality.check import Check
from iccgen.quality.checking import check_profile
from iccgen.quality.comparison import Comparison, Patch
from iccgen.quality.limits import LIMIT_SETS, Limits
from iccgen.quality.report import write_report
from iccgen.quality.results import Result, Spread

__all__ = [
    "LIMIT_SETS",
    "Behavior",
    "Check",
    "Comparison",
    "Limits",
    "Patch",
    "Result",
    "Spread",
    "check_profile",
    "write_report",
]
