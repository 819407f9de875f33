"""How to apply a profile. The command line's options have the same names."""

from dataclasses import dataclass

from iccgen.errors import SettingsError
from iccgen.files import ProfileLike
from iccgen.settings import Intent, check_settings


@dataclass(frozen=True, kw_only=True)
class ApplySettings:
    intent: Intent = "perceptual"
    black_point_compensation: bool = True
    source_profile: ProfileLike | None = None  # overrides the image's own
    bits: int | None = None  # None keeps the image's depth
    quality: int | None = None  # of a JPEG output
    exact: bool = False  # never interpolate in a grid, however large the image

    proof: bool = False
    paper_white: bool = False
    gamut_warning: bool = False
    display_profile: ProfileLike | None = None  # None is sRGB

    def __post_init__(self) -> None:
        check_settings(intent=self.intent)
        if self.bits not in (None, 8, 16):
            raise SettingsError(f"bits must be 8 or 16, not {self.bits}")
        if self.quality not in (None, *range(1, 101)):
            raise SettingsError(f"quality must be from 1 to 100, not {self.quality}")
        if not self.proof and (self.paper_white or self.gamut_warning or self.display_profile):
            raise SettingsError(
                "--paper-white, --gamut-warning and --display-profile are for soft proofs; "
                "add --proof"
            )
