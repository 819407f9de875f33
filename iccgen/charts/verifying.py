"""Scoring a measured verification chart against the colours that were asked for."""

from pathlib import Path

import numpy as np
from scipy.spatial import KDTree

from iccgen.arrays import Indices
from iccgen.charts.chart import PROFILE_NAME, READINGS_NAME
from iccgen.charts.formats.manifest import FILE_NAME, Manifest, read_manifest
from iccgen.charts.levels import FULL
from iccgen.errors import MeasurementError
from iccgen.files import PathLike
from iccgen.measurements import Measurements
from iccgen.quality import Check, Limits, check_profile
from iccgen.quality.against import MeasurementsLike, load
from iccgen.settings import Condition

# In 8-bit levels. Most programs save device values to 0.1% or better, and some to whole percents.
_EXACT, _ROUNDED = 0.2, 1.5


def verify_chart(
    folder: PathLike,
    measurements: MeasurementsLike | None = None,
    *,
    limits: Limits | str | None = None,
    condition: Condition | None = None,
    illuminant: PathLike | None = None,
) -> Check:
    """Check the profile that the chart in `folder` was made from, as `check_profile` does.

    By default, the measurements are those that `chartread` leaves in the folder.
    """
    folder = Path(folder)
    if not (folder / FILE_NAME).is_file():
        raise MeasurementError(
            f"{folder} is not a chart's folder; name the one that `iccgen chart --verify` made"
        )
    chart = read_manifest(folder)
    if chart.purpose != "verification":
        raise MeasurementError(
            f"{folder} is not a verification chart; make one with `iccgen chart --verify PROFILE`, "
            "or score these readings with `iccgen check PROFILE --against FILE`"
        )
    measured = load(
        folder / READINGS_NAME if measurements is None else measurements, condition, illuminant
    )
    rows = _patch_rows(chart, measured, folder)
    return check_profile(
        folder / PROFILE_NAME, against=measured, limits=limits, aims=chart.expected_lab[rows]
    )


def _patch_rows(chart: Manifest, measured: Measurements, folder: Path) -> Indices:
    """The patch of each reading. Programs renumber and reorder patches, so match device values."""
    files = ", ".join(map(str, measured.sources)) or "the measurements"
    foreign = f"{files}: not the readings of the chart in {folder}"
    if measured.space.size != chart.levels.shape[1]:
        raise MeasurementError(f"{foreign}: they are {measured.space.name}")
    levels = measured.device * FULL
    gaps, rows = map(np.asarray, KDTree(chart.levels).query(levels, p=np.inf))
    # Charts for two profiles of one printer can differ by only a level here and there.
    tolerance = _EXACT if abs(levels - levels.round()).max() <= _EXACT else _ROUNDED
    padding = ~measured.space.ink(measured.device).any(1)  # some profiles put specks on white
    if strangers := int(((gaps > tolerance) & ~padding).sum()):
        raise MeasurementError(f"{foreign}: {strangers} of {len(gaps)} patches are not on it")
    if len(unread := np.setdiff1d(np.arange(len(chart.levels)), rows)):
        raise MeasurementError(
            f"{files}: {len(unread)} of the chart's {len(chart.levels)} patches have no reading, "
            f"such as {chart.places[unread[0]]}; measure the rest"
        )
    return rows
