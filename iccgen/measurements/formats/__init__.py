"""The file formats. Each is read into tables, and told by its content rather than its name."""

from iccgen.errors import MeasurementError
from iccgen.files import PathLike, read_bytes
from iccgen.measurements.formats.cgats import parse_cgats
from iccgen.measurements.formats.table import Table

MAX_BYTES = 128 * 2**20  # 20,000 spectral patches in three conditions take 70 MB as CxF


def read_tables(path: PathLike) -> list[Table]:
    """The tables in a CGATS, CxF3, CSV or TSV file, or embedded in a profile."""
    data = read_bytes(path, MAX_BYTES, MeasurementError)
    return parse_cgats(data.decode("utf-8-sig", "replace"), str(path))
