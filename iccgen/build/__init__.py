"""From measurements to a profile."""

from iccgen.build.building import BuiltProfile, build_profile
from iccgen.build.fitting import Fit, fit_printer

__all__ = ["BuiltProfile", "Fit", "build_profile", "fit_printer"]
