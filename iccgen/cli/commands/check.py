from pathlib import Path
from typing import Annotated

import typer

from iccgen.cli.verdict import CompareOption, JsonOption, LimitsOption, ReportOption, show_check
from iccgen.errors import SettingsError
from iccgen.settings import Condition

_READING = "Reading the measurements"


def check(
    profile: Annotated[Path, typer.Argument(help="Any ICC profile, v2 or v4.")],
    against: Annotated[
        list[Path] | None,
        typer.Option(help="Measurements to compare it with. Repeat the option for more files."),
    ] = None,
    limits: LimitsOption = None,
    ink_limit: Annotated[
        float | None, typer.Option(help="The total ink that it must keep to, in percent.")
    ] = None,
    report: ReportOption = None,
    compare: CompareOption = None,
    as_json: JsonOption = False,
    condition: Annotated[
        Condition | None,
        typer.Option(
            help="Which to use, if the file has several.",
            case_sensitive=False,
            rich_help_panel=_READING,
        ),
    ] = None,
    illuminant: Annotated[
        str | None,
        typer.Option(
            help="The light that the profile was built for, if not D50.", rich_help_panel=_READING
        ),
    ] = None,
) -> None:
    """Say whether a profile is valid and good. Exits 0 if it passes, 1 if it fails."""
    from iccgen.quality import check_profile, write_report

    if compare is not None and report is None:
        raise SettingsError("--compare chooses a gamut for the report; add --report FILE.html")
    result = check_profile(
        profile,
        against=against or None,
        limits=limits,
        ink_limit=ink_limit,
        condition=condition,
        illuminant=illuminant,
    )
    if report is not None:
        write_report(result, report, compare=compare)
    show_check(result, as_json)
    if not result.passed:
        raise typer.Exit(1)
