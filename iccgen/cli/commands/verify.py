"""`iccgen verify`."""

from pathlib import Path
from typing import Annotated

import typer

from iccgen.cli.options import (
    CompareOption,
    ConditionOption,
    IlluminantOption,
    JsonOption,
    LimitsOption,
    ReportOption,
)
from iccgen.cli.verdict import finish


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
    condition: ConditionOption = None,
    illuminant: IlluminantOption = None,
) -> None:
    """Score a measured verification chart. Exits 0 if the profile passes, 1 if it fails."""
    from iccgen.charts import verify_chart

    result = verify_chart(
        folder, files or None, limits=limits, condition=condition, illuminant=illuminant
    )
    finish(result, report, compare, as_json)
