"""The marker segments of JPEG and JPEG-LS streams (ITU-T T.81 annex B, T.87 annex C)."""

import re
import struct
from collections.abc import Iterator

from morphometry.errors import InputError

SIGNATURE = b"\xff\xd8\xff"
_START, _END = b"\xff\xd8", b"\xff\xd9"
_SCAN, _COMMENT, _JFIF, _ADOBE = 0xDA, 0xFE, 0xE0, 0xEE
_FRAME_HEADERS = frozenset({*range(0xC0, 0xD0), 0xF7}) - {0xC4, 0xC8, 0xCC}
# Stuffed bytes, restart markers and padding are part of a scan.
_MARKER = re.compile(rb"\xff[\xc0-\xcf\xd9-\xfe]")
_MAX_SEGMENTS = 10_000
_MAX_SCANS = 200
"""Each scan of a progressive file is a pass over the whole image; encoders write about ten."""


def _segments(data: bytes) -> Iterator[tuple[int, bytes]]:
    """Each marker with its segment, a scan's data included, up to the end of the image."""
    found = _MARKER.search(data, len(_START))
    for _ in range(_MAX_SEGMENTS):
        if found is None:
            raise InputError("the JPEG data are truncated")
        if found.group() == _END:
            return
        start, marker = found.start(), found.group()[1]
        end = start + 2 + int.from_bytes(data[start + 2 : start + 4])
        found = _MARKER.search(data, end)
        yield marker, data[start : found.start() if found and marker == _SCAN else end]
    raise InputError(f"the JPEG data have more than {_MAX_SEGMENTS:,} segments")


def declared_size(data: bytes) -> tuple[int, int]:
    """The width and height that a decoder would allocate."""
    for marker, segment in _segments(data):
        if marker in _FRAME_HEADERS and len(segment) >= 9:
            height, width = struct.unpack_from(">HH", segment, 5)
            return width, height
    raise InputError("the JPEG data have no image")


def without_metadata(data: bytes) -> bytes:
    """The same image with no EXIF, XMP, comment, preview or trailer, and no recompression."""
    kept, scans = [_START], 0
    for marker, segment in _segments(data):
        scans += marker == _SCAN
        # These two say which colour space is coded, and at these lengths have room for no more.
        colour_space = (marker, len(segment)) in {(_JFIF, 18), (_ADOBE, 16)}
        if colour_space or not (0xE0 <= marker <= 0xEF or marker == _COMMENT):
            kept.append(segment)
    if scans > _MAX_SCANS:
        raise InputError(f"the JPEG data have more than {_MAX_SCANS} scans")
    return b"".join([*kept, _END])
