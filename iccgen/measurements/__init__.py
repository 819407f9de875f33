"""Reading, checking and merging what measuring software saves."""

from iccgen.measurements.buildable import require_buildable
from iccgen.measurements.embedding import embedded_text
from iccgen.measurements.formats import read_tables
from iccgen.measurements.formats.cgats import parse_cgats
from iccgen.measurements.formats.cgats_writer import format_cgats, quoted
from iccgen.measurements.formats.table import Table
from iccgen.measurements.patches import Conditions, Measurements
from iccgen.measurements.reading import embedded_measurements, read_measurements

__all__ = [
    "Conditions",
    "Measurements",
    "Table",
    "embedded_measurements",
    "embedded_text",
    "format_cgats",
    "parse_cgats",
    "quoted",
    "read_measurements",
    "read_tables",
    "require_buildable",
]
