"""Pillow images and numpy arrays, in and out."""

import os
from typing import TypeVar

import numpy as np
from PIL import Image

from iccgen import cmm
from iccgen.errors import ImageError
from iccgen.files import ProfileLike
from iccgen.images.conversion import Conversion
from iccgen.images.formats import blaming, exif, xmp
from iccgen.images.formats.png import declared_profile
from iccgen.images.raster import Extra, Pixels, Raster, check_size
from iccgen.images.settings import ApplySettings

Picture = TypeVar("Picture", Image.Image, Pixels)

_LAYOUTS: dict[str, tuple[str, tuple[Extra, ...]]] = {
    "L": ("GRAY", ()),
    "LA": ("GRAY", ("alpha",)),
    "RGB": ("RGB", ()),
    "RGBA": ("RGB", ("alpha",)),
    "CMYK": ("CMYK", ()),
}
_PLAIN_MODES = {"1": "L", "La": "LA", "P": "RGB", "PA": "RGBA", "RGBa": "RGBA", "RGBX": "RGB"}
_STALE_INFO = {"transparency", "background", "gamma", "chromaticity", "srgb", "compression"}


def apply_profile(
    image: Picture, profile: ProfileLike, settings: ApplySettings | None = None
) -> Picture:
    """Convert a Pillow image or a numpy array to a profile, and return a new one of the same kind.

    An array is (height, width) or (height, width, channels), with any alpha last. It holds uint8,
    uint16, or floats from 0 to 1. It is sRGB unless the settings name a source profile, which they
    must for four channels, since those may be RGBA or CMYK. An untagged Pillow image is sRGB too.
    """
    if isinstance(image, str | os.PathLike):
        raise ImageError(f"{image} is a file's name; use apply_profile_to_file")
    conversion = Conversion.prepare(profile, settings or ApplySettings())
    with blaming("the image"):
        if isinstance(image, Image.Image):
            return _to_pillow(conversion(_from_pillow(image, conversion.settings)).whole(), image)
        pixels = conversion(_from_array(np.asarray(image), conversion.source)).whole().pixels
        return pixels[..., 0] if pixels.shape[-1] == 1 else pixels


def _from_array(array: Pixels, source: bytes | None) -> Raster:
    if array.dtype.name not in ("uint8", "uint16", "float16", "float32", "float64"):
        raise ImageError(f"holds {array.dtype}; give uint8, uint16 or floats from 0 to 1")
    if array.ndim not in (2, 3) or array.shape[2:] > (5,):
        raise ImageError(f"is shaped {array.shape}, not (height, width, up to 5 channels)")
    pixels = _native(array)
    check_size(pixels.size and pixels[..., 0].size)
    channels = pixels.shape[-1]
    if channels == 4 and source is None:
        raise ImageError('may be RGBA or CMYK; name its source_profile, such as "srgb"')
    is_cmyk = channels == 5 or (channels == 4 and source and cmm.space_of(source) == "CMYK")
    space = "CMYK" if is_cmyk else "RGB" if channels >= 3 else "GRAY"
    return Raster(pixels, space, ("alpha",) * (channels - cmm.CHANNELS[space]))


def _from_pillow(image: Image.Image, settings: ApplySettings) -> Raster:
    check_size(image.width * image.height)
    deep_grey = image.mode.startswith("I;16")
    deep_file = any(";16" in str(tile.args) for tile in getattr(image, "tile", ()))
    if deep_file and not deep_grey and settings.bits != 8 and image.format in ("PNG", "TIFF"):
        raise ImageError("has 16 bits, and Pillow reads 8; use apply_profile_to_file, or bits=8")
    profile = _profile(image)
    if deep_grey:
        pixels = _native(np.asarray(image))
        if "transparency" not in image.info:
            return Raster(pixels, "GRAY", (), profile)
        alpha = (pixels != image.info["transparency"]) * np.uint16(65535)
        return Raster(np.dstack([pixels, alpha]), *_LAYOUTS["LA"], profile)
    mode = _PLAIN_MODES.get(image.mode, image.mode)
    if image.has_transparency_data and mode in ("L", "RGB"):
        mode += "A"
    if mode not in _LAYOUTS:
        raise ImageError(f"has the mode {image.mode}, which is not grey, RGB or CMYK")
    plain = image if mode == image.mode else image.convert(mode)
    return Raster(_native(np.asarray(plain)), *_LAYOUTS[mode], profile)


def _profile(image: Image.Image) -> bytes | None:
    if "icc_profile" not in image.info:
        return declared_profile(image.info, _exif(image))
    is_damaged = image.format and image.info["icc_profile"] is None  # so Pillow says
    return b"" if is_damaged else image.info["icc_profile"]


def _to_pillow(raster: Raster, original: Image.Image) -> Image.Image:
    modes = {layout: mode for mode, layout in _LAYOUTS.items()}
    mode = modes.get((raster.space, raster.extras))
    if mode is None:
        raise ImageError("has alpha, and Pillow cannot hold CMYK with alpha; give an array")
    if raster.pixels.dtype != np.uint8:
        if mode != "L":
            raise ImageError(f"Pillow cannot hold {mode} in 16 bits; give an array, or bits=8")
        mode = "I;16N"
    image = Image.frombytes(mode.removesuffix("N"), original.size, raster.pixels.data, "raw", mode)
    image.info = {key: value for key, value in original.info.items() if key not in _STALE_INFO}
    image.info["icc_profile"] = raster.profile
    if data := _exif(original):
        image.info["exif"] = exif.PREFIX + exif.uncalibrated(data)
    if isinstance(packet := image.info.get("xmp"), bytes):
        image.info["xmp"] = xmp.without_color_space(packet)
    return image


def _exif(image: Image.Image) -> bytes:
    return image.info.get("exif", b"").removeprefix(exif.PREFIX)


def _native(array: Pixels) -> Pixels:
    return np.atleast_3d(np.ascontiguousarray(array, array.dtype.newbyteorder("=")))
