"""`iccgen verify`."""

from pathlib import Path
from typing import Annotated

import typer

from iccgen.cli.verdict import CompareOption, JsonOption, LimitsOption, ReportOption, show_check
from iccgen.errors import SettingsError
from iccgen.settings import Condition

_READING = "Reading the measurements"


def verify(
    folder: Annotated[Path, typer.Argument(help="The folder from `iccgen chart --verify`.")],
    files: Annotated[
        list[Path] | None,
        typer.Argument(help="Its measurements. By default, patches.ti3 in that folder."),
    ] = None,
    limits: LimitsOption = None,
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
    """Score a measured verification chart. Exits 0 if the profile passes, 1 if it fails."""
    from iccgen.charts import verify_chart
    from iccgen.quality import write_report

    if compare is not None and report is None:
        raise SettingsError("--compare chooses a gamut for the report; add --report FILE.html")
    measurements = files or [folder / "patches.ti3"]
    result = verify_chart(
        folder, measurements, limits=limits, condition=condition, illuminant=illuminant
    )
    if report is not None:
        write_report(result, report, compare=compare)
    show_check(result, as_json)
    if not result.passed:
        raise typer.Exit(1)
