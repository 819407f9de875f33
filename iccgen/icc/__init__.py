"""The ICC binary format (ICC.1, v2 and v4). It is the only place that quantises."""

from iccgen.icc.header import Header
from iccgen.icc.profile import Profile, read_profile
from iccgen.icc.writing import creation_date, output_profile

__all__ = ["Header", "Profile", "creation_date", "output_profile", "read_profile"]
