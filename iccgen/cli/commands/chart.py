"""`iccgen chart`."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from iccgen.cli.output import progress, show
from iccgen.errors import SettingsError

if TYPE_CHECKING:
    from iccgen.charts import Chart

_FROM_PROFILE = "Improving or verifying a profile"


def chart(
    output: Annotated[
        Path, typer.Option("-o", "--output", help="A new folder for the chart's files.")
    ] = Path("chart"),
    space: Annotated[
        str | None,
        typer.Option(help="rgb (the default, and right for printer drivers), cmyk or gray."),
    ] = None,
    patches: Annotated[
        int | None, typer.Option(help="How many. By default, full pages with 360 or more.")
    ] = None,
    pages: Annotated[int | None, typer.Option(help="Fill this many pages instead.")] = None,
    instrument: Annotated[
        str, typer.Option(help="i1pro, i1pro3-plus, colormunki, i1studio or colormunki-wide.")
    ] = "i1pro",
    paper: Annotated[
        str, typer.Option(help="a4, a3, letter, legal, tabloid, or a size: 329x483 (mm), 13x19in.")
    ] = "a4",
    ink_limit: Annotated[
        float | None,
        typer.Option(help="CMYK: total ink in percent. By default 300, or the profile's."),
    ] = None,
    name: Annotated[
        str | None, typer.Option(help="Printed on each page. By default, the folder's name.")
    ] = None,
    improve: Annotated[
        Path | None,
        typer.Option(
            "--from",
            help="Make a small second chart, aimed where this profile is least sure.",
            rich_help_panel=_FROM_PROFILE,
        ),
    ] = None,
    favor: Annotated[
        list[str] | None,
        typer.Option(
            help="With --from: give more weight to gray, skin or an image. Can be repeated.",
            rich_help_panel=_FROM_PROFILE,
        ),
    ] = None,
    verify: Annotated[
        Path | None,
        typer.Option(
            help="Make a chart that tests this profile, for `iccgen verify`.",
            rich_help_panel=_FROM_PROFILE,
        ),
    ] = None,
) -> None:
    """Make a chart to print and measure."""
    from iccgen.charts import make_chart, make_second_chart, make_verification_chart
    from iccgen.charts.folder import check_folder
    from iccgen.charts.plan import LONGEST_NAME

    if sum(kind is not None for kind in (space, improve, verify)) > 1:
        raise SettingsError("give only one of --space, --from and --verify")
    if favor and not improve:
        raise SettingsError("--favor weights a second chart; add --from PROFILE")
    if verify and ink_limit is not None:
        raise SettingsError("a verification chart has the profile's ink limit; drop --ink-limit")
    check_folder(output)
    name = output.resolve().name[:LONGEST_NAME] if name is None else name
    options: dict[str, Any] = {
        "patches": patches,
        "pages": pages,
        "instrument": instrument,
        "paper": paper,
        "name": name,
    }
    with progress() as step:
        step("Choosing the patches")
        if verify:
            made = make_verification_chart(verify, **options)
        elif improve:
            made = make_second_chart(improve, favor=favor or (), ink_limit=ink_limit, **options)
        else:
            made = make_chart("rgb" if space is None else space, ink_limit=ink_limit, **options)
        step("Drawing the pages")
        made.save(output)
    _show_next_steps(made, output, improve)


def _show_next_steps(made: "Chart", folder: Path, improve: Path | None) -> None:
    from iccgen.charts.chart import READINGS_NAME

    limit = made.space.ink_limit
    ink = "" if limit is None else f", ink limit {100 * limit:g}%"
    show(f"Wrote {folder}: {made.summary} on {made.pages} page{'s' * (made.pages > 1)}{ink}")
    readings = folder / READINGS_NAME
    last = {
        "profiling": f"Build:    iccgen build {_typed(readings)} -o PRINTER-PAPER.icc",
        "second": f"Build:    iccgen build {_typed(improve)} {_typed(readings)} -o better.icc",
        "verification": f"Score:    iccgen verify {_typed(folder)}",
    }
    show(f"  Print:    {folder / 'pages.pdf'} or the TIFFs, at 100%, with colour management off")
    show(f"  Measure:  chartread {_typed(folder / 'patches')}")
    show(f"  {last[made.purpose]}")


def _typed(path: Path | None) -> str:
    """Double quotes, since Windows's shell knows no others."""
    return f'"{path}"' if re.search(r"[^\w./\\:-]", str(path)) else str(path)
