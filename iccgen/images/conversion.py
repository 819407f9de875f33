"""A raster, converted for the printer or proofed for the screen."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from iccgen import cmm
from iccgen.errors import ImageError, ProfileError
from iccgen.images.distinct import by_distinct_colors
from iccgen.images.profiles import ProfileSource, load_profile, source_of
from iccgen.images.raster import Pixels, Raster, from_unit, full_scale, spans, to_unit
from iccgen.images.settings import ApplySettings
from iccgen.images.transform import Step, transform
from iccgen.lut import decode_lab
from iccgen.settings import Intent

OUT_OF_GAMUT = 3.0  # CIE76; above the round-trip error of a fair profile at its gamut's surface
WARNING_COLOR = np.array([1.0, 0.0, 1.0])  # a magenta that no print shows
_BRIGHTEST = 2.0  # floats may overshoot white by a stop; more is HDR, or on another scale


@dataclass(frozen=True)
class Conversion:
    """The settings with their profiles read and checked, for any number of images."""

    settings: ApplySettings
    printer: bytes
    target: bytes  # the printer's profile, or the screen's for a proof
    source: bytes | None

    @classmethod
    def prepare(cls, profile: ProfileSource, settings: ApplySettings) -> "Conversion":
        printer = target = load_profile(profile)
        cmm.from_lab(np.zeros(3), printer, settings.intent)  # fail now, not on each image
        if settings.proof:
            target = load_profile(settings.display_profile or cmm.SRGB)
            if cmm.space_of(target) != "RGB":
                raise ProfileError(f"--display-profile is {cmm.space_of(target)}, not RGB")
        chosen = settings.source_profile
        return cls(settings, printer, target, None if chosen is None else load_profile(chosen))

    def outline(self, raster: Raster) -> Raster:
        """The result with none of its pixels, to ask whether a format can hold it."""
        space = cmm.space_of(self.target)
        depth = f"uint{self.settings.bits}" if self.settings.bits else raster.pixels.dtype
        pixels = np.empty((0, 0, cmm.CHANNELS[space] + len(raster.extras)), depth)
        return replace(raster, pixels=pixels, space=space, profile=self.target)

    def __call__(self, raster: Raster) -> Raster:
        source, notes = source_of(raster, self.source)
        colors, extras = np.hsplit(raster.rows, [raster.channels])
        notes += _check_range(colors)
        if source == self.printer and not self.settings.proof:
            notes += ("is already in this profile, so its values are unchanged",)

        result = self.outline(raster)
        rows = np.empty((len(colors), result.pixels.shape[-1]), result.pixels.dtype)
        by_distinct_colors(partial(self._convert, source), colors, rows[:, : result.channels])
        if raster.extras:
            _copy(extras, rows[:, result.channels :])
        pixels = rows.reshape(*raster.pixels.shape[:2], -1)
        return replace(result, pixels=pixels, notes=raster.notes + notes)

    def _convert(self, source: bytes, colors: Pixels, out: Pixels) -> None:
        settings = self.settings
        colors = np.broadcast_to(colors, (len(colors), cmm.CHANNELS[cmm.space_of(source)]))
        steps = []
        if source != self.printer:  # a round trip would only blur values and remake the black
            compensate = settings.black_point_compensation
            steps.append(Step(source, self.printer, settings.intent, compensate))
        if settings.proof:  # without compensation, so that the ink's black shows
            paper = settings.paper_white
            steps.append(
                Step(self.printer, self.target, "absolute" if paper else "relative", False)
            )
        if steps:
            transform(colors, steps, out, exact=settings.exact)
        else:
            _copy(colors, out)
        if settings.gamut_warning and source != self.printer:
            self._mark_unprintable(source, colors, out)

    def _mark_unprintable(self, source: bytes, colors: Pixels, out: Pixels) -> None:
        """Paint the colours that a colorimetric conversion would have to change."""
        intent: Intent = "absolute" if self.settings.intent == "absolute" else "relative"
        step = partial(Step, intent=intent, compensate=self.settings.black_point_compensation)
        wanted, printed = np.empty((2, len(colors), 3), np.uint16)
        there_and_back = [step(source, self.printer), step(self.printer, cmm.LAB)]
        transform(colors, [step(source, cmm.LAB)], wanted, exact=self.settings.exact)
        transform(colors, there_and_back, printed, exact=self.settings.exact)
        for span in spans(len(colors)):
            error = decode_lab(to_unit(wanted[span])) - decode_lab(to_unit(printed[span]))
            unprintable = np.linalg.norm(error, axis=1) > OUT_OF_GAMUT
            out[span][unprintable] = WARNING_COLOR * full_scale(out.dtype)


def _copy(pixels: Pixels, out: Pixels) -> None:
    for span in spans(len(pixels)):
        same_depth = pixels.dtype == out.dtype
        out[span] = pixels[span] if same_depth else from_unit(to_unit(pixels[span]), out.dtype)


def _check_range(colors: Pixels) -> tuple[str, ...]:
    if colors.dtype.kind != "f":
        return ()
    low, high = colors.min(), colors.max()
    if not -_BRIGHTEST <= low <= high <= _BRIGHTEST:
        raise ImageError(
            f"has values from {low:g} to {high:g}, where 0 to 1 is expected; "
            "scale or tone-map it first"
        )
    return (f"has values up to {high:.3g}; those above 1 are clipped",) if high > 1.001 else ()
