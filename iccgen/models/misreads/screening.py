"""Fit, set aside the readings that the others contradict, and fit again until nothing changes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from iccgen.arrays import Floats, Indices, Mask
from iccgen.device import DeviceSpace
from iccgen.errors import MeasurementError
from iccgen.models.misreads.evidence import Evidence, weigh
from iccgen.models.misreads.plausibility import check_channels, check_fit
from iccgen.models.misreads.strips import Kind, find_strips, reading_orders
from iccgen.models.rbf import RbfModel, fit_rbf

_MOST_ROUNDS = 8
_MOST_MISREAD = 0.2  # of the chart: past this, what is left cannot be trusted either


@dataclass(frozen=True)
class Misread:
    row: int
    delta_e: float  # CIEDE2000 from what the kept patches predict
    kind: Kind


class Screening(NamedTuple):
    model: RbfModel  # fitted to the kept rows only
    kept: Mask
    misreads: tuple[Misread, ...]


def screen(
    space: DeviceSpace,
    device: Floats,
    lab: Floats,
    *,
    sheets: Indices | None = None,
    places: Sequence[str] = (),
) -> Screening:
    """Fit the patches that were read correctly, and name the rest.

    `lab` is absolute. Strips are sought in the order of the rows, and along the rows and columns of
    the sheet if `places` such as "B12" are given.
    """
    sheets = np.zeros(len(device), int) if sheets is None else sheets
    orders = reading_orders(places, sheets)
    check_channels(space, device, lab)
    kept = np.ones(len(device), bool)
    model = fit_rbf(space, device, lab, sheets=sheets)
    for rounds_left in reversed(range(_MOST_ROUNDS)):
        evidence = weigh(model, kept, device, lab, sheets)
        kinds = _diagnose(evidence, orders)
        sound = ~np.isin(np.arange(len(device)), list(kinds))
        if (sound == kept).all() or not rounds_left:
            break
        kept = sound
        model = fit_rbf(space, device[kept], lab[kept], sheets=sheets[kept])
    check_fit(model)
    dropped = np.flatnonzero(~kept).tolist()
    if len(dropped) > _MOST_MISREAD * len(device):
        raise MeasurementError(f"{len(dropped)} of {len(device)} patches are misread.")
    misreads = (
        Misread(row, float(evidence.errors[row]), kinds.get(row, "single")) for row in dropped
    )
    return Screening(model, kept, tuple(misreads))


def _diagnose(evidence: Evidence, orders: list[Indices]) -> dict[int, Kind]:
    kinds: dict[int, Kind] = dict.fromkeys(np.flatnonzero(evidence.suspect).tolist(), "single")
    for order in orders:
        kinds |= find_strips(evidence, order)
    return kinds
