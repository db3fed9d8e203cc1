"""Find label files among files, folders and ZIP archives, and read each by its content."""

import codecs
import re
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from io import BytesIO
from pathlib import Path, PurePosixPath

from morphometry.errors import InputError
from morphometry.formats.documents import load
from morphometry.formats.files import File
from morphometry.formats.names import IMAGE_SUFFIXES
from morphometry.formats.records import Context, Record
from morphometry.formats.registry import FORMATS
from morphometry.formats.release import CHECKSUMS, MANIFEST
from morphometry.formats.rows import LANDMARK_COLUMNS
from morphometry.imaging.sources import archive_sources, is_archive

_SUFFIXES = frozenset({".csv", ".tsv", ".xlsx", ".json", ".xml", ".tps", ".dcm"})
_HIDDEN = re.compile(r"(^|/)(\.[^./]|__MACOSX/|~\$)")
_JSON_KEYS = {
    "markups": "slicer",
    "shapes": "labelme",
    "categories": "coco",
    "data": "label-studio",
}


def files_at(path: Path) -> Iterator[tuple[File, bool]]:
    """A file, or those in a folder that may hold labels; and whether each was named outright."""
    if not path.is_dir():
        yield File.read(path), True
        return
    for child in sorted(path.rglob("*")):
        name = child.relative_to(path).as_posix()
        if _may_hold_labels(name) and child.is_file():
            yield File.read(child, f"{path.resolve().name}/{name}"), False


def read_all(files: Iterable[tuple[File, bool]], context: Context) -> Iterator[Record]:
    """Every record in the files. One that was only found, and is no label file, is passed over."""
    for file, named in files:
        if is_archive(file.name):
            yield from read_all(((inner, False) for inner in files_in(file)), context)
        elif name := detect(file):
            yield from (
                _read_table(file, context) if name == "table" else FORMATS[name].read(file, context)
            )
        elif named:
            raise InputError(
                f"{file.name}: is not a table, nor labels from COCO, CVAT, Label Studio (its full "
                "JSON), Labelme, 3D Slicer or TPS, nor a DICOM report."
            )
        else:
            context.skipped["files that hold no labels"] += 1


def files_in(archive: File) -> Iterator[File]:
    with ExitStack() as stack:
        sources = archive_sources(BytesIO(archive.content), archive.name, stack)
        if {MANIFEST, CHECKSUMS} <= {PurePosixPath(source.path).name for source in sources}:
            raise InputError(f"{archive.name}: is a release. Import it as a study of its own.")
        for source in sources:
            if _may_hold_labels(source.path) or is_archive(source.path):
                try:
                    yield File(source.path, source.read())
                except InputError as error:
                    raise InputError(f"{source.path}: {error}.") from None


def detect(file: File) -> str | None:
    """A format's name, `table`, or None for a file that holds no labels."""
    content = file.content
    if is_image(file):
        return None
    if content[128:132] == b"DICM":
        return "dicom-sr"
    start = content[:4096].removeprefix(codecs.BOM_UTF8).lstrip()
    suffix = PurePosixPath(file.name).suffix.lower()
    if suffix in (".csv", ".tsv", ".xlsx"):
        return "table"
    if suffix == ".json" or start.startswith((b"{", b"[")):
        document = load(file)
        first = document[0] if isinstance(document, list) and document else document
        keys = first if isinstance(first, dict) else {}
        return next((name for key, name in _JSON_KEYS.items() if key in keys), None)
    if suffix == ".xml" or start.startswith(b"<"):
        return "cvat"
    if suffix == ".tps" or re.match(rb"(?i)LM3?\s*=", start):
        return "tps"
    return "table"


def is_image(file: File) -> bool:
    """The first kilobyte is enough to tell."""
    if file.content[128:132] == b"DICM":
        # The header names the SOP class, and those of all reports share this root.
        return b"1.2.840.10008.5.1.4.1.1.88." not in file.content[:1024]
    return PurePosixPath(file.name).suffix.lower() in IMAGE_SUFFIXES


def _may_hold_labels(name: str) -> bool:
    return PurePosixPath(name).suffix.lower() in _SUFFIXES and not _HIDDEN.search(name)


def _read_table(file: File, context: Context) -> Iterator[Record]:
    # Only tables need pandas, which is slow to load.
    from morphometry.formats import landmarks, measurements
    from morphometry.formats.tables import read_table

    known = (*LANDMARK_COLUMNS, *measurements.REQUIRED)
    table = read_table(file, optional=known, aliases=landmarks.LANDMARK_ALIASES)
    if "x" not in table and ("measurement" in table or "value" in table):
        classes = [
            name for name in table.labels("measurement").cat.categories if context.is_class(name)
        ]
        return measurements.to_records(measurements.measurement_frame(table, classes), file.name)
    return landmarks.to_records(landmarks.landmark_frame(table), file.name)
