"""Local ridge regression over enclosing neighbourhoods.

E. M. Chin, E. K. Garcia and M. R. Gupta, "Color management of printers by regression over
enclosing neighborhoods". Equation numbers in this package are that paper's.
"""

from iccgen.models.ridge.forward import fit_ridge
from iccgen.models.ridge.inverse import RidgeInverse

__all__ = ["RidgeInverse", "fit_ridge"]
