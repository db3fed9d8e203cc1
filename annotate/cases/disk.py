"""Whether an import will fit."""

import hashlib
import shutil
from collections.abc import Sequence
from pathlib import Path

from django.core.files.storage import FileSystemStorage, storages
from django.template.defaultfilters import filesizeformat

from annotate.studies.models import Study
from morphometry.errors import InputError
from morphometry.imaging import read_image
from morphometry.imaging.sources import Source
from morphometry.imaging.tiles import build_pyramid

RESERVE_BYTES = 200 * 2**20
"""Left free by imports, so that readers can always save."""
LARGE_IMPORT_FILES = 500
LARGE_IMPORT_BYTES = 2**30
SAMPLES = 8


def free_bytes() -> int | None:
    """None for object storage, which has no size."""
    if not isinstance(storage := storages["default"], FileSystemStorage):
        return None
    Path(storage.location).mkdir(exist_ok=True)
    return shutil.disk_usage(storage.location).free


def require_room(needed: int) -> None:
    free = free_bytes()
    if free is not None and needed > free - RESERVE_BYTES:
        raise InputError(
            f"The disk is too full: this needs about {filesizeformat(needed + RESERVE_BYTES)}, and "
            f"{filesizeformat(free)} is free. Make room and import the same files again; those "
            "that are in already will be passed over."
        )


def choose_samples(sizes: Sequence[int]) -> list[int]:
    """The positions of the files to estimate from: none, if the import is too small to matter."""
    if len(sizes) < LARGE_IMPORT_FILES and sum(sizes) < LARGE_IMPORT_BYTES:
        return []
    return sorted({(2 * n + 1) * len(sizes) // (2 * SAMPLES) for n in range(SAMPLES)})


def estimate(study: Study, samples: Sequence[Source], total_bytes: int) -> str:
    """Say what files of `total_bytes` will take once all are opened; refuse too much."""
    stored = sum(_stored_bytes(study, sample) for sample in samples)
    needed = total_bytes * stored // max(1, sum(sample.size for sample in samples))
    require_room(needed)
    free = free_bytes()
    room = "" if free is None else f", of {filesizeformat(free)} free"
    return f"These images will take about {filesizeformat(needed)}{room}."


def check_sources(study: Study, sources: Sequence[Source]) -> str:
    """The `estimate` for a large import, and nothing for a small one."""
    images = [source for source in sources if not source.companion]
    sizes = [source.size for source in images]
    samples = [images[position] for position in choose_samples(sizes)]
    return estimate(study, samples, sum(sizes)) if samples else ""


def _stored_bytes(study: Study, source: Source) -> int:
    try:
        content = source.read()
        if study.cases.filter(file_digest=hashlib.sha256(content).hexdigest()).exists():
            return 0
        image = read_image(content, frame=1)
    except InputError:
        return 0
    return len(build_pyramid(image.pixels)) + len(image.jpeg or b"")
