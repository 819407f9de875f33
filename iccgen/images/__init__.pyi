from .batch import (
    Applied as Applied,
    apply_profile_to_file as apply_profile_to_file,
    apply_profile_to_files as apply_profile_to_files,
)
from .in_memory import apply_profile as apply_profile
from .sample import sample_colors as sample_colors
from .settings import ApplySettings as ApplySettings
