"""`iccgen install`."""

from typing import Annotated

import typer
from typer import Option

from iccgen.cli.output import show
from iccgen.errors import SettingsError


def install(
    profile: Annotated[
        str | None, typer.Argument(help="The profile; with --remove, its installed name.")
    ] = None,
    listing: Annotated[bool, Option("--list", help="List the installed profiles.")] = False,
    remove: Annotated[bool, Option("--remove", help="Remove this profile.")] = False,
    force: Annotated[
        bool, Option("--force", help="Replace a different profile of the same file name.")
    ] = False,
    check: Annotated[bool, Option(help="Refuse a profile that fails `iccgen check`.")] = True,
) -> None:
    """Install a profile where other programs find it, or list or remove profiles."""
    from iccgen.install import install_profile, installed_profiles, uninstall_profile

    if listing == (profile is not None) or (listing and remove):
        raise SettingsError("give a profile to install, --remove and a profile, or --list alone")
    if profile is None:
        found = installed_profiles()
        show(f"In {found[0].path.parent}:" if found else "No profiles are installed.")
        width = max((len(each.path.name) for each in found), default=0)
        for each in found:
            what = f"{each.space:4}  {each.description}" if each.space else "cannot be read"
            show(f"  {each.path.name:{width}}  {what}")
    elif remove:
        show(f"Removed {uninstall_profile(profile).path}")
    else:
        installed = install_profile(profile, force=force, check=check)
        show(f"Installed {installed.path}")
        show(f'Menus show it as "{installed.description}"; restart any program that is open.')
        for note in installed.notes:
            show(f"note: {note}")
