"""Fit, set aside the readings that the others contradict, and fit again until nothing changes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from iccgen.arrays import Floats, Indices, Mask
from iccgen.device import DeviceSpace
from iccgen.errors import MeasurementError
from iccgen.models.misreads.evidence import Evidence, weigh
from iccgen.models.misreads.plausibility import (
    check_belonging,
    check_prints_alike,
    far_from_any_printer,
)
from iccgen.models.misreads.strips import Kind, find_strips, possible_strips, reading_orders
from iccgen.models.rbf import RbfModel, fit_rbf

_MOST_ROUNDS = 8
# A large chart takes five seconds a round, and its later rounds only move borderline patches.
_LARGE_CHART, _MOST_ROUNDS_IF_LARGE = 5000, 4
_ROUNDS_OF_DOUBT = 2  # in these, the neighbours of suspects are set aside too
_ROUNDS_WITH_APPEAL = 5  # after these, what is out stays out, so that borderline patches settle
_MOST_MISREAD = 0.2  # of the chart: past this, what is left cannot be trusted either
_WORST_MEDIAN = 3.0  # ΔE00 left out; real charts are under 0.6, and a noisy laser's under 2
_SPARSE_MEDIAN = 100.0  # a small chart may miss by this over its patches a channel
_ADVICE = (
    "strips or pages were probably read backwards or out of order, or a nozzle is blocked; "
    "check the print and measure it again"
)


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
    check_belonging(space, device, lab)
    sheets = np.zeros(len(device), int) if sheets is None else sheets
    orders = reading_orders(places, sheets)
    kept = np.ones(len(device), bool)
    last = _MOST_ROUNDS_IF_LARGE if len(device) > _LARGE_CHART else _MOST_ROUNDS
    for rounds in range(1, last + 1):
        model = fit_rbf(space, device[kept], lab[kept], sheets=sheets[kept])
        evidence = weigh(model, kept, device, lab, sheets)
        strips = find_strips(evidence, orders)
        sound = ~evidence.suspect
        sound[list(strips)] = False
        if rounds == 1:
            sound &= ~far_from_any_printer(device, lab, alarmed=not sound.all())
        if rounds > _ROUNDS_WITH_APPEAL:
            sound &= kept
        if (sound == kept).all() or rounds == last or sound.mean() < 0.5:
            break
        if rounds <= _ROUNDS_OF_DOUBT:
            sound &= ~possible_strips(evidence.suspect & kept, strips, orders)
        kept = sound
    check_prints_alike(model, device, lab, sheets)
    _check_soundness(space, evidence, int((~sound).sum()))
    misreads = (
        Misread(row, float(evidence.errors[row]), strips.get(row, "single"))
        for row in np.flatnonzero(~kept).tolist()
    )
    return Screening(model, kept, tuple(misreads))


def _check_soundness(space: DeviceSpace, evidence: Evidence, misreads: int) -> None:
    patches, median = len(evidence.errors), np.median(evidence.errors)
    if misreads > _MOST_MISREAD * patches:
        raise MeasurementError(f"too many patches are misread: {misreads} of {patches}; {_ADVICE}")
    if median > max(_WORST_MEDIAN, _SPARSE_MEDIAN * space.size / patches):
        raise MeasurementError(
            f"too many patches are misread: half are over {median:.1f} ΔE00 from what the others "
            f"predict; {_ADVICE}"
        )
