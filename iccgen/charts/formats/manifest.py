"""chart.json: every patch's place, pixels and colour, for `verify` and for other programs."""

import json
from pathlib import Path
from typing import NamedTuple

import numpy as np

from iccgen.arrays import Floats, Indices
from iccgen.charts.levels import to_levels
from iccgen.charts.pages.tiff import in_pixels
from iccgen.charts.plan import FORMAT_VERSION, Plan
from iccgen.errors import MeasurementError
from iccgen.files import read_bytes

FILE_NAME = "chart.json"
_LARGEST = 32 * 2**20  # ten times the largest chart


class Manifest(NamedTuple):
    purpose: str
    places: list[str]
    levels: Indices  # (n, channels), 0 to 255
    expected_lab: Floats


def manifest(plan: Plan, page_names: list[str]) -> str:
    layout, limit = plan.layout, plan.space.ink_limit
    head = {
        "format": FORMAT_VERSION,
        "name": plan.name,
        "code": plan.code,
        "purpose": plan.purpose,
        "space": plan.space.name,
        "ink_limit": None if limit is None else round(100 * limit, 6),
        "pages": page_names,
    }
    levels = to_levels(plan.device)
    patches = [
        {
            "id": row + 1,
            "place": layout.place(slot),
            "page": layout.page(slot),
            "pixels": in_pixels(*layout.patch_box(slot)),
            "levels": levels[row].tolist(),
            "expected_lab": plan.expected_lab[row].round(4).tolist(),
        }
        for row, slot in enumerate(plan.slots_by_id[: len(plan)].tolist())
    ]
    return json.dumps(head | {"patches": patches}, ensure_ascii=False, indent=1) + "\n"


def read_manifest(folder: Path) -> Manifest:
    path = folder / FILE_NAME
    data = read_bytes(path, _LARGEST, MeasurementError)
    try:
        content = json.loads(data)
        if content["format"] > FORMAT_VERSION:
            raise MeasurementError(f"{path}: made by a later iccgen; upgrade to read it")
        patches = content["patches"]
        levels = np.array([patch["levels"] for patch in patches], int)
        lab = np.array([patch["expected_lab"] for patch in patches], float)
        if levels.ndim != 2 or lab.shape != (len(levels), 3) or not np.isfinite(lab).all():
            raise ValueError("a patch's values are wrong")
        return Manifest(content["purpose"], [str(patch["place"]) for patch in patches], levels, lab)
    except (ValueError, KeyError, TypeError, OverflowError, RecursionError) as cause:
        problem = f"it has no {cause}" if isinstance(cause, KeyError) else cause
        raise MeasurementError(f"{path}: damaged ({problem}); restore it from a copy") from cause
