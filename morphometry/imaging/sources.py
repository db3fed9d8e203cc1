"""Find the images among files, folders and ZIP archives. Nothing is ever unpacked to disk."""

import os
import re
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO

from morphometry.errors import InputError
from morphometry.imaging import limits
from morphometry.imaging.read import read_file

# What lies beside images: labels, tables, notes, and the viewer on a patient's disc.
COMPANION = re.compile(
    r"(^|/)(\.[^./][^/]*|__MACOSX)(/|$)|(^|/)(DICOMDIR|LOCKFILE|VERSION|README|LICENSE)$"
    r"|\.(json|csv|tsv|xlsx?|txt|md|xml|ya?ml|tps|html?|css|js|pdf|docx?|exe|dll|in[fi]|db|ico)$",
    re.IGNORECASE,
)


@dataclass(frozen=True, slots=True)
class Source:
    """A file that has been found but not yet read."""

    path: str
    """Relative to the folder or the archive that was given, with forward slashes."""
    size: int
    read: Callable[[], bytes]
    """Raises `InputError` for a file that is unreadable or past a limit. Safe in any thread."""
    companion: bool = False
    """Found in a folder or an archive, under a name that no image has."""
    origin: str = ""
    """The name of the folder or the archive that `path` is relative to."""


def find_sources(paths: Iterable[Path], archives: ExitStack) -> Iterator[Source]:
    """Every file under `paths`, in order of name. Archives stay open until `archives` closes."""
    for path in paths:
        if not path.is_dir():
            yield from _in_file(path, path.name, path.absolute().parent.name, archives)
            continue
        for folder, subfolders, names in os.walk(path):
            subfolders.sort()
            for name in sorted(names):
                file = Path(folder, name)
                relative = file.relative_to(path).as_posix()
                if COMPANION.search(relative):
                    yield Source(relative, 0, bytes, companion=True)
                else:
                    yield from _in_file(file, relative, path.absolute().name, archives)


def is_archive(name: str) -> bool:
    return name.lower().endswith(".zip")


def archive_sources(file: Path | IO[bytes], name: str, archives: ExitStack) -> list[Source]:
    """The files in a ZIP archive; if it is refused as a whole, one source that says why."""
    try:
        archive = archives.enter_context(zipfile.ZipFile(file))
        entries = [entry for entry in archive.infolist() if not entry.is_dir()]
        if len(entries) > limits.MAX_ZIP_ENTRIES:
            raise InputError(f"the archive holds more than {limits.MAX_ZIP_ENTRIES:,} files")
        # Entries can overlap and misstate their packed size, so the archive's own size counts.
        limits.check_expansion(archive.start_dir, sum(entry.file_size for entry in entries))
    except InputError as error:
        return [_refused(name, str(error))]
    except (zipfile.BadZipFile, OSError, NotImplementedError, ValueError):
        return [_refused(name, "the ZIP archive is truncated or damaged")]
    entries.sort(key=lambda entry: entry.filename)
    return [_in_archive(archive, entry, PurePosixPath(name)) for entry in entries]


def _in_file(path: Path, name: str, origin: str, archives: ExitStack) -> list[Source]:
    size = path.stat().st_size if path.is_file() else 0
    if size and is_archive(name):
        return archive_sources(path, name, archives)
    return [Source(name, size, partial(read_file, path), origin=origin)]


def _in_archive(archive: zipfile.ZipFile, entry: zipfile.ZipInfo, place: PurePosixPath) -> Source:
    path = PurePosixPath(entry.filename.replace("\\", "/"))
    if path.is_absolute() or ".." in path.parts or re.match("[A-Za-z]:/", str(path)):
        return _refused(str(path), "its path leads out of the archive")
    name = str(place.parent / path)
    if is_archive(name):
        return _refused(name, "an archive inside an archive is not opened: unpack the outer one")
    read = partial(_unpack, archive, entry)
    return Source(name, entry.file_size, read, bool(COMPANION.search(str(path))), place.stem)


def _unpack(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> bytes:
    limits.check_file_size(entry.file_size)
    limits.check_expansion(entry.compress_size, entry.file_size)
    if entry.flag_bits & 1:
        raise InputError("the archive is encrypted: unpack it first")
    # zipfile bounds its output for these two methods only.
    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise InputError("the archive uses an unusual compression method: unpack it first")
    try:
        with archive.open(entry) as file:
            return file.read(entry.file_size)
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError, NotImplementedError, ValueError):
        raise InputError("the ZIP archive is truncated or damaged") from None


def _refused(name: str, cause: str) -> Source:
    def read() -> bytes:
        raise InputError(cause)

    return Source(name, 0, read)
