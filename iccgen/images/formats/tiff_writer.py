"""Rasters written as the pages of a TIFF, in strips, which every program reads."""

from functools import partial
from pathlib import Path
from typing import Any, get_args

import tifffile
from tifffile import COMPRESSION, PREDICTOR

from iccgen.images.formats import exif, photoshop, tiff_tags as tags
from iccgen.images.formats.directories import (
    ASCII,
    BYTE,
    LONG,
    LONG8,
    UNDEFINED,
    Directory,
    Tag,
    pack,
)
from iccgen.images.raster import Extra, Metadata, Pixels, Raster, Result, from_unit, to_unit
from iccgen.parallel import on_all_cores

_PHOTOMETRIC = {"GRAY": "minisblack", "RGB": "rgb", "CMYK": "separated"}
_PREDICTED = {COMPRESSION.LZW, COMPRESSION.ADOBE_DEFLATE, COMPRESSION.DEFLATE, COMPRESSION.ZSTD}
_LOSSLESS = {COMPRESSION.NONE, COMPRESSION.PACKBITS, *_PREDICTED}
_CLASSIC_LIMIT = 2**32 - 2**27  # leaves room for tags
_LZW_GROWTH = 1.5  # at worst, on noise
_RESOLUTION = (exif.X_RESOLUTION, exif.Y_RESOLUTION, exif.RESOLUTION_UNIT)
_UTF8 = 129  # EXIF 3's type, which TIFF does not have


def write(path: Path, pages: list[Result]) -> list[str]:
    size = sum(
        page.pixels.nbytes * (_LZW_GROWTH if _compression(page) == COMPRESSION.LZW else 1)
        + len(page.profile or b"")
        for page in (page.outline for page in pages)
    )
    big = size > _CLASSIC_LIMIT
    notes = []
    with tifffile.TiffWriter(path, bigtiff=big, byteorder="<") as file:
        for page in pages:
            directory, left_out = _directory(page.outline.metadata)
            notes += [f"TIFF has no place for its text {keyword!r}" for keyword in left_out]
            _write_page(file, page, directory, big)
    return notes


def _write_page(file: Any, result: Result, directory: Directory, big: bool) -> None:
    page = result.outline
    x, y, _ = (directory.pop(code, None) for code in _RESOLUTION)
    aspect = (x.number, y.number) if isinstance(x, Tag) and isinstance(y, Tag) else None
    dpi = page.metadata.dpi
    has_one_channel = page.pixels.shape[-1] == 1
    file.write(
        on_all_cores(partial(_strip, result), result.bands),
        shape=page.pixels.shape[:2] if has_one_channel else page.pixels.shape,
        dtype=page.pixels.dtype,
        photometric=_PHOTOMETRIC[page.space],
        planarconfig=None if has_one_channel else "contig",
        extrasamples=[get_args(Extra).index(extra) for extra in page.extras],
        iccprofile=page.profile,
        resolution=dpi or aspect,
        resolutionunit="inch" if dpi else "none",
        compression=_compression(page),
        predictor=_compression(page) in _PREDICTED,
        rowsperstrip=result.bands[0].stop,
        extratags=[_extra_tag(file, code, tag, big) for code, tag in directory.items()],
        software=False,
        metadata=None,
    )


def _strip(result: Result, lines: slice) -> Pixels | bytes:
    page, pixels = result.outline, result.band(lines)
    if page.extras[:1] == ("associated alpha",):
        colors, alpha = pixels[..., : page.channels], pixels[..., [page.channels]]
        colors[:] = from_unit(to_unit(colors) * to_unit(alpha), pixels.dtype)
    compression = _compression(page)
    if compression == COMPRESSION.NONE:
        return pixels
    compress = tifffile.TIFF.COMPRESSORS[compression]
    if compression == COMPRESSION.PACKBITS:
        return bytes(compress(pixels, axis=-2))  # line by line
    predictor = PREDICTOR.FLOATINGPOINT if pixels.dtype.kind == "f" else PREDICTOR.HORIZONTAL
    return bytes(compress(tifffile.TIFF.PREDICTORS[predictor](pixels, axis=-2)))


def _compression(page: Raster) -> int:
    former = page.metadata.tiff_compression
    return former if former is not None and former in _LOSSLESS else COMPRESSION.LZW


def _directory(metadata: Metadata) -> tuple[Directory, list[str]]:
    """The page's descriptive tags, and the keywords of any text that has no tag."""
    directory = exif.parse(metadata.exif)
    for code in (*tags.STRUCTURE, tags.PROFILE):
        directory.pop(code, None)
    for code, kind, data in (
        (tags.XMP, BYTE, metadata.xmp),
        (tags.IPTC, UNDEFINED, photoshop.iptc_of(metadata.photoshop)),
        (tags.PHOTOSHOP, BYTE, metadata.photoshop),
    ):
        if data:
            directory[code] = Tag(kind, data)
    left_out = []
    for keyword, text in metadata.text.items():
        if keyword in tags.FOR_TEXT and tags.FOR_TEXT[keyword] not in directory:
            directory[tags.FOR_TEXT[keyword]] = Tag(ASCII, text.encode(errors="surrogateescape"))
        else:
            left_out.append(keyword)
    return directory, left_out


def _extra_tag(file: Any, code: int, tag: Tag | Directory, big: bool) -> tuple[Any, ...]:
    if isinstance(tag, Tag):
        return code, ASCII if tag.type == _UTF8 else tag.type, tag.length, tag.data
    # tifffile writes no EXIF or GPS directory, so it goes in the file ahead of its page.
    stream = file.filehandle
    stream.write(bytes(stream.seek(0, 2) % 2))
    offset = stream.tell()
    stream.write(pack(tag, offset, big=big))
    return tifffile.TIFF.TAGS[code], LONG8 if big else LONG, 1, offset
