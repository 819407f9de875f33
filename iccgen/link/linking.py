"""From two profiles to a device link."""

from dataclasses import dataclass

from iccgen.errors import SettingsError
from iccgen.files import PathLike, ProfileLike, check_profile_output, paths_among, write_bytes
from iccgen.icc import Profile, creation_date, device_space, from_lab, to_lab
from iccgen.icc.profile import opened
from iccgen.icc.writing import link_profile
from iccgen.link.settings import LinkSettings
from iccgen.link.table import link_table
from iccgen.settings import Intent


@dataclass(frozen=True)
class DeviceLink:
    profile: Profile
    total_ink: float | None  # the most that any colour gets, in percent; None unless it is inks
    inputs: tuple[PathLike, ...] = ()

    def to_bytes(self) -> bytes:
        return self.profile.to_bytes()

    def save(self, path: PathLike) -> None:
        """Write the link whole or not at all, and never over a profile that it was made from."""
        check_profile_output(path)
        write_bytes(path, self.to_bytes(), inputs=self.inputs)


def link_profiles(
    source: ProfileLike, destination: ProfileLike, settings: LinkSettings | None = None
) -> DeviceLink:
    """Link any two device profiles."""
    settings = settings or LinkSettings()
    first = _usable(source, settings.intent, as_destination=False)
    second = _usable(destination, settings.intent, as_destination=True)
    spaces = first.header.space, second.header.space
    if settings.keeps_inks and spaces != ("CMYK", "CMYK"):
        raise SettingsError(
            "inks can be kept pure only from CMYK to CMYK, not {} to {}".format(*spaces)
        )
    table = link_table(first, second, settings)
    profile = link_profile(
        table,
        first,
        second,
        version=settings.icc_version,
        intent=settings.intent,
        description=settings.description or f"{first.description} to {second.description}",
        copyright=settings.copyright,
        created=creation_date(),
    )
    total = None if device_space(second).additive else 100 * float(table.grid.sum(-1).max())
    return DeviceLink(profile, total, paths_among(source, destination))


def _usable(given: ProfileLike, intent: Intent, *, as_destination: bool) -> Profile:
    """Try one colour now, so that an error names the file at fault."""
    with opened(given) as data:
        profile = Profile.from_bytes(data)
        to_lab(profile, [0] * profile.channels, intent)
        if as_destination:
            from_lab(profile, [50, 0, 0], intent)
    return profile
