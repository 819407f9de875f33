"""The choices that shape a device link. The command line's options have the same names."""

from dataclasses import dataclass

from iccgen.errors import SettingsError
from iccgen.settings import Intent, Settings, check_settings


@dataclass(frozen=True, kw_only=True)
class LinkSettings:
    """None means that the profiles decide. The ink limit is in percent."""

    intent: Intent = "perceptual"
    black_point_compensation: bool = True
    keep_black: bool = False
    keep_primaries: bool = False
    ink_limit: float | None = None

    grid: int | None = None
    icc_version: int = 4
    description: str | None = None
    copyright: str = Settings.copyright

    def __post_init__(self) -> None:
        check_settings(intent=self.intent, icc_version=self.icc_version, ink_limit=self.ink_limit)
        if self.grid is not None and not 2 <= self.grid <= 255:
            raise SettingsError(f"grid must be from 2 to 255, not {self.grid}")
        if self.keeps_inks and self.intent == "absolute":
            raise SettingsError(
                "the absolute intent prints the source's paper tint under everything, so it "
                "cannot keep inks pure; use the relative intent"
            )

    @property
    def keeps_inks(self) -> bool:
        return self.keep_black or self.keep_primaries
