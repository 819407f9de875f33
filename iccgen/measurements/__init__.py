"""Reading, checking and merging what measuring software saves."""

from iccgen.measurements.patches import Conditions, Measurements

__all__ = ["Conditions", "Measurements"]
