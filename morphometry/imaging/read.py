"""Recognise a file by its first bytes, whatever it is called, and decode it."""

import re
from pathlib import Path

from morphometry.errors import InputError
from morphometry.imaging import jpeg, limits
from morphometry.imaging.radiograph import Radiograph

_SIGNATURES = {
    # First, because a DICOM preamble may be a TIFF header. Without a preamble, a file starts
    # with a tag of group 0002 or 0008.
    "DICOM": rb".{128}DICM|[\x02\x08]\x00|\x00\x08",
    "JPEG": jpeg.SIGNATURE,
    "PNG": rb"\x89PNG",
    "TIFF": rb"II[*+]\x00|MM\x00[*+]",
    "BMP": rb"BM.{4}\x00{4}",
    "WEBP": rb"RIFF.{4}WEBP",
}


def read_image(source: Path | str | bytes, *, frame: int | None = None) -> Radiograph:
    """Decode a file, given by its path or its content.

    `frame` counts from 1; a file with several raises `ChooseFrameError` without it. Any other
    refusal is an `InputError`, which names the file if `source` is a path.
    """
    if isinstance(source, bytes):
        return _decode(source, frame)
    try:
        return _decode(read_file(Path(source)), frame)
    except InputError as error:
        error.args = (f"{source}: {error}",)
        raise


def read_file(path: Path) -> bytes:
    """A file's content, if it is within the limit."""
    try:
        limits.check_file_size(path.stat().st_size)
        if not path.is_file():
            raise InputError("this is not a file")
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"the file cannot be read ({error.strerror})") from None


def _decode(data: bytes, frame: int | None) -> Radiograph:
    limits.check_file_size(len(data))
    if not data:
        raise InputError("the file is empty")
    kind = next((kind for kind, start in _SIGNATURES.items() if re.match(start, data, re.S)), None)
    if kind is None:
        raise InputError("this is not an image: use DICOM, PNG, TIFF, JPEG, BMP or WebP")
    try:
        if kind == "DICOM":
            from morphometry.imaging.dicom import read_dicom

            return read_dicom(data, frame)
        from morphometry.imaging.raster import read_raster

        return read_raster(data, kind, frame)
    except (InputError, ImportError, MemoryError):
        raise
    except Exception as error:
        # The decoders raise a dozen types for a damaged file, and may quote its tags in them.
        raise InputError(f"the {kind} file is truncated or damaged") from error
