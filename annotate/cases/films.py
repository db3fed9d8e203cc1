"""A case's pixels in the storage, and on their way to a viewer.

A case has a pyramid, or a JPEG without its metadata, or both. The JPEG is an eighth of the size
and takes no time to keep, so its pyramid waits until somebody opens the case. Callers check access.
"""

import secrets
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.http import Http404, HttpResponse

from annotate.cases.models import Case
from morphometry.errors import InputError
from morphometry.imaging import Pixels
from morphometry.imaging.tiles import TILE, Pyramid, ReadRange, build_pyramid

_KEPT_BY_THE_BROWSER = "private, max-age=86400, immutable"
# A viewer asks for several tiles at once, and one of those requests should do the building.
_BUILDING = [threading.Lock() for _ in range(16)]


def describe(case: Case, tiles: str) -> dict[str, Any]:
    """The `Film` of frontend/viewer/types.js. It holds nothing that identifies the case.

    `tiles` is the URL that `level/column/row` is appended to.
    """
    spacing = case.spacing_mm
    return {
        "tiles": tiles,
        "width": case.width,
        "height": case.height,
        "tile": TILE,
        "levels": _pyramid(case).levels,
        "bits": case.bits,
        "window": [case.window_black, case.window_white],
        "range": [case.darkest, case.brightest],
        "revision": case.revision,
        "spacing": spacing and {**spacing._asdict(), "source": case.get_spacing_source_display()},
    }


def tile_response(case: Case, level: int, column: int, row: int) -> HttpResponse:
    pyramid = _pyramid(case)
    if not case.pixel_digest or not pyramid.has_tile(level, column, row):
        raise Http404
    if not case.pyramid_file:
        _build_pyramid(case)
    with _ranges(case.pyramid_file) as read:
        tile = pyramid.read_tile(read, level, column, row)
    headers = {"Content-Encoding": "gzip", "Cache-Control": _KEPT_BY_THE_BROWSER}
    return HttpResponse(tile, "application/octet-stream", headers=headers)


def thumbnail_response(case: Case, side: int = 256) -> HttpResponse:
    """Made on request from coarse pixels, which is cheaper than storing a file a case."""
    from morphometry.imaging import pictures, raster

    if not case.pixel_digest:
        raise Http404
    if case.pyramid_file:
        halvings = max(0, (max(case.width, case.height) // side).bit_length() - 1)
        pixels = load_pixels(case, level=min(halvings, _pyramid(case).levels - 1))
    else:
        pixels = raster.decode_jpeg(_content(case.jpeg_file), at_least=side // 2)
    picture = pictures.thumbnail(pixels, (case.window_black, case.window_white), side)
    return HttpResponse(picture, "image/jpeg", headers={"Cache-Control": _KEPT_BY_THE_BROWSER})


def load_pixels(case: Case, *, level: int = 0) -> Pixels:
    """The stored image, halved `level` times. It makes no query, so any thread may call it."""
    from morphometry.imaging import raster, tiles

    if not case.pixel_digest:
        raise InputError(f"{case} has no image.")
    # The JPEG holds the same pixels as the pyramid, and decodes several times faster.
    if case.jpeg_file and not (level and case.pyramid_file):
        pixels = raster.decode_jpeg(_content(case.jpeg_file))
        for _ in range(level):
            pixels = tiles.halve(pixels)
        return pixels
    with _ranges(case.pyramid_file) as read:
        return _pyramid(case).read_level(read, level)


def save_file(case: Case, content: bytes, suffix: str) -> str:
    """Store a file under a new name, so that nobody reads it before a row points to it."""
    return default_storage.save(
        f"{case.folder}/{secrets.token_hex(4)}{suffix}", ContentFile(content)
    )


def files_in(folder: str) -> list[str]:
    """All that a case's folder holds, with anything half written that a crash has left."""
    try:
        return [f"{folder}/{name}" for name in default_storage.listdir(folder)[1]]
    except FileNotFoundError:
        return []


def delete_files(names: Iterable[str]) -> None:
    for name in names:
        default_storage.delete(name)


def _pyramid(case: Case) -> Pyramid:
    return Pyramid(case.width, case.height, case.bits)


def _build_pyramid(case: Case) -> None:
    unbuilt = Case.objects.filter(pk=case.pk, pyramid_file="")
    with _BUILDING[case.pk % len(_BUILDING)]:
        if unbuilt.exists():
            name = save_file(case, build_pyramid(load_pixels(case)), ".tiles")
            if not unbuilt.update(pyramid_file=name):
                # Another process was quicker, or the case has been blacked out or erased.
                default_storage.delete(name)
    try:
        case.refresh_from_db(fields=["pyramid_file"])
    except Case.DoesNotExist:
        raise Http404 from None


def _content(name: str) -> bytes:
    with default_storage.open(name) as file:
        return bytes(file.read())


@contextmanager
def _ranges(name: str) -> Iterator[ReadRange]:
    with default_storage.open(name) as file:

        def read(offset: int, length: int) -> bytes:
            # django-storages would download the whole object for the first byte.
            if s3_object := getattr(file, "obj", None):
                reply = s3_object.get(Range=f"bytes={offset}-{offset + length - 1}")
                return bytes(reply["Body"].read())
            file.seek(offset)
            return bytes(file.read(length))

        yield read
