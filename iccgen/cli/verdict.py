"""A check as text, for every command that scores a profile."""

import json
from pathlib import Path
from typing import TYPE_CHECKING

import typer

from iccgen.cli.options import check_compare
from iccgen.cli.output import show

if TYPE_CHECKING:
    from iccgen.quality import Check, Comparison

_MARKS = {"pass": "ok", "warning": "WARN", "fail": "FAIL", "skipped": "-"}


def finish(check: "Check", report: Path | None, compare: str | None, as_json: bool) -> None:
    """Write the report if one is wanted, print the check, and exit 1 if it failed."""
    from iccgen.quality import write_report

    check_compare(compare, report)
    if report is not None:
        write_report(check, report, compare=compare)
    if as_json:
        show(json.dumps(check.to_dict(), indent=2))
    else:
        _show_check(check)
    if not check.passed:
        raise typer.Exit(1)


def _show_check(check: "Check") -> None:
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
