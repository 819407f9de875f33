"""JPEG, through Pillow, with the metadata segments carried over."""

import struct
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from iccgen.errors import ImageError
from iccgen.images.formats import exif
from iccgen.images.raster import Metadata, Raster, Result, check_size, spans

if TYPE_CHECKING:  # other formats need not wait for Pillow
    from PIL.JpegImagePlugin import JpegImageFile

_SPACES = {"L": "GRAY", "RGB": "RGB", "CMYK": "CMYK"}
_APP0, _APP1, _APP13, _COMMENT = 0xE0, 0xE1, 0xED, 0xFE
_XMP, _PHOTOSHOP = b"http://ns.adobe.com/xap/1.0/\0", b"Photoshop 3.0\0"
_ICC, _MORE_PICTURES = b"ICC_PROFILE\0", b"MPF\0"
_NOT_PRIVATE = (b"JFIF", b"JFXX", b"Adobe", exif.PREFIX, _XMP, _PHOTOSHOP, _ICC, _MORE_PICTURES)
_SEGMENT_SIZE = 65533
_MAX_PROFILE = 255 * (_SEGMENT_SIZE - 14)
_MAX_SIDE = 65500
_STEP_AT_QUALITY_95 = 5.7  # the mean of libjpeg's luminance table


def read(path: Path) -> list[Raster]:
    from PIL.JpegImagePlugin import JpegImageFile

    with JpegImageFile(path) as image:  # not Image.open, which has a lower limit of size
        check_size(image.width * image.height)
        pixels = np.atleast_3d(np.asarray(image))
    if image.mode == "CMYK" and "adobe" not in image.info:
        pixels = ~pixels  # Pillow assumes Adobe's inverted inks even without Adobe's marker
    metadata = _metadata(image)
    # Pillow gives None for a profile with parts missing, which is not the same as having none.
    if "icc_profile" in image.info:
        profile = image.info["icc_profile"] or b""
    else:
        profile = exif.declared_profile(metadata.exif) if image.mode == "RGB" else None
    notes = ("its previews, depth maps or gain maps are left out",) if "mp" in image.info else ()
    return [Raster(pixels, _SPACES[image.mode], (), profile, metadata, notes)]


def write(path: Path, pages: list[Result]) -> list[str]:
    from PIL import Image

    raster = pages[0].whole()
    metadata = raster.metadata
    height, width, _ = raster.pixels.shape
    if max(height, width) > _MAX_SIDE:
        raise ImageError(f"JPEG cannot hold a side of over {_MAX_SIDE} pixels; write a TIFF")
    if len(raster.profile or b"") > _MAX_PROFILE:
        raise ImageError("JPEG cannot hold a profile of over 16 MB; write a TIFF")
    mode = next(mode for mode, space in _SPACES.items() if space == raster.space)
    image = Image.frombuffer(mode, (width, height), raster.pixels.data, "raw", mode, 0, 1)  # type: ignore[arg-type]
    image.save(
        path,
        "JPEG",
        quality=metadata.jpeg_quality,
        subsampling="4:4:4",
        dpi=metadata.dpi or (0, 0),
        icc_profile=raster.profile,
        extra=b"".join(_segment(marker, data) for marker, data in _segments(metadata)),
    )
    return []


def _metadata(image: "JpegImageFile") -> Metadata:
    def joined(prefix: bytes) -> bytes:
        return b"".join(data[len(prefix) :] for _, data in image.applist if data.startswith(prefix))

    block = joined(exif.PREFIX)
    comments = b"\n".join(data for name, data in image.applist if name == "COM")
    has_jfif_dpi = image.info.get("jfif_unit") in (1, 2) and all(image.info["dpi"])
    is_fine = np.mean(next(iter(image.quantization.values()), 0)) < _STEP_AT_QUALITY_95
    return Metadata(
        dpi=image.info["dpi"] if has_jfif_dpi else exif.dpi_of(exif.parse(block)),
        exif=block,
        xmp=image.info.get("xmp", b""),
        photoshop=joined(_PHOTOSHOP),
        text={"Comment": comments.decode(errors="surrogateescape")} if comments else {},
        jpeg_segments=tuple(
            (_APP0 + int(name[3:]), data)
            for name, data in image.applist
            if name != "COM" and not data.startswith(_NOT_PRIVATE)
        ),
        jpeg_quality=100 if is_fine else Metadata.jpeg_quality,
    )


def _segments(metadata: Metadata) -> list[tuple[int, bytes]]:
    segments = []
    for name, prefix, data in ("EXIF", exif.PREFIX, metadata.exif), ("XMP", _XMP, metadata.xmp):
        if len(prefix + data) > _SEGMENT_SIZE:
            raise ImageError(f"JPEG cannot hold over 64 kB of {name} metadata; write a TIFF")
        segments += [(_APP1, prefix + data)] if data else []
    segments += _split(_APP13, _PHOTOSHOP, metadata.photoshop)
    for keyword, text in metadata.text.items():
        comment = text if keyword == "Comment" else f"{keyword}: {text}"
        segments += _split(_COMMENT, b"", comment.encode(errors="surrogateescape"))
    return [*segments, *metadata.jpeg_segments]


def _split(marker: int, prefix: bytes, data: bytes) -> list[tuple[int, bytes]]:
    return [(marker, prefix + data[span]) for span in spans(len(data), _SEGMENT_SIZE - len(prefix))]


def _segment(marker: int, data: bytes) -> bytes:
    return struct.pack(">BBH", 0xFF, marker, len(data) + 2) + data
