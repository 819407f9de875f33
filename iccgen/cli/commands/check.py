"""`iccgen check`."""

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
    condition: ConditionOption = None,
    illuminant: IlluminantOption = None,
) -> None:
    """Say whether a profile is valid and good. Exits 0 if it passes, 1 if it fails."""
    from iccgen.quality import check_profile

    result = check_profile(
        profile,
        against=against or None,
        limits=limits,
        ink_limit=ink_limit,
        condition=condition,
        illuminant=illuminant,
    )
    finish(result, report, compare, as_json)
