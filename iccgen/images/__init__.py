"""Apply a profile to images: files, Pillow images and numpy arrays.

A file is read into Rasters by `formats`, converted by `conversion`, and written back by `formats`.
"""

from iccgen.images.batch import Applied, apply_profile_to_file, apply_profile_to_files
from iccgen.images.in_memory import apply_profile
from iccgen.images.sample import sample_colors
from iccgen.images.settings import ApplySettings

__all__ = [
    "Applied",
    "ApplySettings",
    "apply_profile",
    "apply_profile_to_file",
    "apply_profile_to_files",
    "sample_colors",
]
