"""A check's options and its text, for every command that scores a profile."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from iccgen.cli.output import show
from iccgen.errors import SettingsError
from iccgen.settings import Condition

if TYPE_CHECKING:
    from iccgen.quality import Check, Comparison

LimitsOption = Annotated[
    str | None,
    typer.Option(
        "--limits",
        help="Limits for the measurements: iso12647-7, iso12647-7-strip, g7-colorspace, none, or "
        "your own ΔE00, such as mean=1,p95=2,max=4. By default, mean=3.",
    ),
]
ReportOption = Annotated[
    Path | None, typer.Option("--report", help="Write a report to look at: one HTML page.")
]
CompareOption = Annotated[
    str | None,
    typer.Option(
        "--compare",
        help="The gamut to show beside this one in the report: srgb (the default), display-p3, "
        "adobe-rgb, prophoto, or another profile.",
    ),
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON, for scripts.")]
_READING = "Reading the measurements"
ConditionOption = Annotated[
    Condition | None,
    typer.Option(
        help="Which to use, if the file has several.",
        case_sensitive=False,
        rich_help_panel=_READING,
    ),
]
IlluminantOption = Annotated[
    str | None,
    typer.Option(
        help="The light that the profile was built for, if not D50.", rich_help_panel=_READING
    ),
]

_MARKS = {"pass": "ok", "warning": "WARN", "fail": "FAIL", "skipped": "-"}


def finish(check: "Check", report: Path | None, compare: str | None, as_json: bool) -> None:
    """Write the report if one is wanted, print the check, and exit 1 if it failed."""
    from iccgen.quality import write_report

    if report is not None:
        write_report(check, report, compare=compare)
    elif compare is not None:
        raise SettingsError("--compare chooses a gamut for the report; add --report FILE.html")
    show_check(check, as_json)
    if not check.passed:
        raise typer.Exit(1)


def show_check(check: "Check", as_json: bool = False) -> None:
    if as_json:
        show(json.dumps(check.to_dict(), indent=2))
        return
    show(f"{check.name}: {check.kind}")
    width = max(len(result.rule) for result in check.results)
    for result in check.results:
        show(f"  {_MARKS[result.status]:4}  {result.rule:{width}}  {result.message}")
    if check.comparison:
        _show_comparison(check.comparison)
    show(f"\n{'PASS' if check.passed else 'FAIL'}: {check.verdict}")


def _show_comparison(comparison: "Comparison") -> None:
    show(
        f"\nAgainst {comparison.count} patches, ΔE00: mean {comparison.mean:.2f}, "
        f"95th percentile {comparison.p95:.2f}, max {comparison.max:.2f}"
    )
    show(comparison.caveat)
    channels = " ".join(comparison.measurements.space.channels)
    rows = [("Worst patches", "ΔE00", f"{channels} (%)", "expected Lab", "measured Lab")]
    rows += [
        (
            patch.name,
            f"{patch.delta_e:.2f}",
            " ".join(f"{100 * value:5.1f}" for value in patch.device),
            " ".join(f"{value:z6.1f}" for value in patch.expected_lab),
            " ".join(f"{value:z6.1f}" for value in patch.measured_lab),
        )
        for patch in comparison.worst
    ]
    widths = [max(map(len, column)) for column in zip(*rows)]
    show()
    for row in rows:
        show("  " + "   ".join(cell.rjust(width) for cell, width in zip(row, widths)))
