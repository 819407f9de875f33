"""`iccgen link`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from iccgen.cli.options import CompensationOption, IntentOption
from iccgen.cli.output import progress, show
from iccgen.settings import Settings

_PRESS, _FILE = "For presses", "The file"


def link(
    source: Annotated[Path, Argument(help="The profile that the colours come from.")],
    destination: Annotated[Path, Argument(help="The profile of the device to print on.")],
    output: Annotated[Path, Option("-o", "--output", help="The device link to write.")],
    intent: IntentOption = "perceptual",
    black_point_compensation: CompensationOption = True,
    keep_black: Annotated[
        bool,
        Option(
            "--keep-black",
            help="CMYK to CMYK: keep black text pure K, and keep the black plate.",
            rich_help_panel=_PRESS,
        ),
    ] = False,
    keep_primaries: Annotated[
        bool,
        Option(
            "--keep-primaries",
            help="CMYK to CMYK: keep pure C, M and Y pure.",
            rich_help_panel=_PRESS,
        ),
    ] = False,
    ink_limit: Annotated[
        float | None,
        Option(
            help="The most total ink, in percent. By default, what the destination uses.",
            rich_help_panel=_PRESS,
        ),
    ] = None,
    icc_version: Annotated[int, Option(help="4, or 2 for older RIPs.", rich_help_panel=_FILE)] = 4,
    description: Annotated[
        str | None,
        Option(help="The name in menus. By default, the file's name.", rich_help_panel=_FILE),
    ] = None,
    copyright: Annotated[
        str, Option(help="The copyright notice.", rich_help_panel=_FILE)
    ] = Settings.copyright,
    grid: Annotated[
        int | None, Option(help="Points on each axis of the table.", rich_help_panel=_FILE)
    ] = None,
) -> None:
    """Write a device link from any two profiles."""
    from iccgen.files import check_profile_output
    from iccgen.link import LinkSettings, link_profiles

    settings = LinkSettings(
        intent=intent,
        black_point_compensation=black_point_compensation,
        keep_black=keep_black,
        keep_primaries=keep_primaries,
        ink_limit=ink_limit,
        grid=grid,
        icc_version=icc_version,
        description=description or output.stem,
        copyright=copyright,
    )
    check_profile_output(output, inputs=[source, destination])
    with progress() as step:
        step("Linking")
        result = link_profiles(source, destination, settings)
    result.save(output)
    header = result.profile.header
    ink = "" if result.total_ink is None else f", at most {result.total_ink:.0f}% ink"
    show(f"Wrote {output}: {header.space} to {header.pcs}, {intent}{ink}")
