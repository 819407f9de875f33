"""The printer's gamut beside another, as a solid and as slices."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from iccgen import icc
from iccgen.color.rgb import RGB_SPACES, rgb_space_name
from iccgen.device import RGB
from iccgen.errors import ProfileError, SettingsError
from iccgen.files import PathLike
from iccgen.lut.interpolation import mesh
from iccgen.quality.gamut import Gamut, Slice
from iccgen.quality.printer import Printer
from iccgen.quality.report.pictures import picture, swatches

_NAMES = {
    "srgb": "sRGB",
    "display-p3": "Display P3",
    "adobe-rgb": "Adobe RGB",
    "prophoto": "ProPhoto RGB",
}
_SLICES = {
    "Shadows": 0.2,
    "Mid-tones": 0.42,
    "Light tones": 0.64,
    "Highlights": 0.86,
}  # of the way up
_RINGS = range(10, 100, 10)  # the L* at which the other gamut is drawn round the solid
_FILL_PIXELS = 48


@dataclass(frozen=True)
class Reference:
    name: str
    gamut: Gamut
    sources: tuple[Path, ...] = ()


def reference(source: PathLike) -> Reference:
    """A named RGB space, or the profile of a printer or a display."""
    if key := rgb_space_name(str(source)):
        return Reference(_NAMES[key], Gamut.of(RGB, RGB_SPACES[key].to_lab))
    path = Path(source)
    if not path.exists():
        raise SettingsError(f"compare must be {', '.join(RGB_SPACES)} or a profile, not {source}")
    other = Printer(icc.read_profile(path))
    try:
        if not other.is_measurable or other.space.size < 3:
            raise ProfileError("it has no colour gamut to compare with")
        return Reference(f"“{other.profile.description or path.name}”", other.gamut, (path,))
    except ProfileError as cause:
        raise ProfileError(f"{path}: {cause}") from cause


def beside(gamut: Gamut, other: Reference) -> dict[str, object]:
    darkest = gamut.vertices[:, 0].min()
    levels = {name: 5 * round((darkest + up * (100 - darkest)) / 5) for name, up in _SLICES.items()}
    both = np.vstack([gamut.vertices, other.gamut.vertices])
    reach = max(10 * int(np.abs(both[:, 1:]).max() / 10 + 1), 50)
    plane = mesh([np.linspace(reach, -reach, _FILL_PIXELS)] * 2)[:, ::-1] * [-1, 1]
    fills = np.pad(plane, ((0, 0), (1, 0))).reshape(_FILL_PIXELS, _FILL_PIXELS, 3)
    cuts = {lightness: other.gamut.slice(lightness) for lightness in _RINGS}
    return {
        "other": other.name,
        "coverage": gamut.coverage(other.gamut),
        "beyond": 1 - other.gamut.coverage(gamut),
        "reach": reach,
        "slices": [
            {
                "name": name,
                "lightness": lightness,
                "fill": picture(fills + np.array([lightness, 0, 0])),
                "own": _polygon(gamut.slice(lightness)),
                "other": _polygon(other.gamut.slice(lightness)),
            }
            for name, lightness in levels.items()
        ],
        "solid": {
            "spans": np.percentile(both[:, 1:], [0, 100], axis=0).T.round().tolist(),
            "vertices": gamut.vertices.T.astype(float).round(1).tolist(),
            "triangles": gamut.triangles.T.tolist(),
            "colors": swatches(gamut.vertices),
            "rings": [
                {"lightness": lightness, "outline": cut.outline.round(1).tolist()}
                for lightness, cut in cuts.items()
                if cut.area
            ],
        },
    }


def _polygon(cut: Slice) -> str:
    """SVG's y runs downwards."""
    return " ".join(f"{a:.1f},{-b:.1f}" for a, b in cut.outline)
