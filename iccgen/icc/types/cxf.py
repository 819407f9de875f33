"""The 'CxF ' tag: measurements as XML, plain ('utf8') or compressed ('ZXML', 'zut8')."""

import zlib

from iccgen.errors import ProfileError
from iccgen.icc.binary import kind_of

MAX_XML_BYTES = 128 * 2**20  # ten thousand patches with three spectra each take about 25 MB

_COMPRESSED_FROM = {"ZXML": 12, "zut8": 8}
_ZLIB_OR_GZIP = 32 + zlib.MAX_WBITS


def read(tag: bytes) -> bytes:
    start = _COMPRESSED_FROM.get(kind_of(tag))
    if start is None:
        return tag[8:].rstrip(b"\0")
    stream = zlib.decompressobj(_ZLIB_OR_GZIP)
    try:
        xml = stream.decompress(tag[start:], MAX_XML_BYTES)
    except zlib.error as cause:
        raise ProfileError("tag 'CxF ' is damaged: its data cannot be decompressed") from cause
    if len(xml) == MAX_XML_BYTES:
        raise ProfileError(f"tag 'CxF ' holds more than the limit of {MAX_XML_BYTES // 2**20} MB")
    if not stream.eof:
        raise ProfileError("tag 'CxF ' is damaged: its data are cut short")
    return xml.rstrip(b"\0")
