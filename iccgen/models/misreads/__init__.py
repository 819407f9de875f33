"""Finding misread patches, and refusing colours that do not belong to their device values."""

from iccgen.models.misreads.screening import Misread, screen

__all__ = ["Misread", "screen"]
