"""What all of a chart's CGATS files share."""

from collections.abc import Iterable, Mapping, Sequence

from iccgen.charts.plan import FORMAT_VERSION, Plan
from iccgen.measurements import format_cgats
from iccgen.measurements.formats.fields import CMYK_FIELDS, RGB_FIELDS

DEVICE_FIELDS = {"GRAY": ("GRAY_W",), "RGB": RGB_FIELDS, "CMYK": CMYK_FIELDS}


def chart_table(
    kind: str,
    plan: Plan,
    keywords: Mapping[str, object],
    fields: Sequence[str],
    rows: Iterable[Sequence[str]],
) -> str:
    """A table under the chart's name, which keeps all its letters. Other strings are 7-bit."""
    head = {"DESCRIPTOR": "", "ORIGINATOR": "iccgen", "ICCGEN_CHART_FORMAT": FORMAT_VERSION}
    name = plan.name.replace('"', '""')
    return format_cgats(kind, {**head, **keywords}, fields, rows).replace('""', f'"{name}"', 1)
