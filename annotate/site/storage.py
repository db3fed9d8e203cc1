"""Files in the data folder."""

import os
from collections.abc import Iterator
from contextlib import suppress
from itertools import takewhile
from pathlib import Path
from tempfile import mkstemp

from django.core.files import File
from django.core.files.storage import FileSystemStorage, default_storage

PARTIAL = ".partial"


class FolderStorage(FileSystemStorage):
    """As in an object store, a file is there whole or not at all, even after a power cut."""

    def _save(self, name: str, content: "File[bytes]") -> str:
        path = Path(self.path(name))
        new_folders = list(takewhile(lambda folder: not folder.exists(), path.parents))
        path.parent.mkdir(parents=True, exist_ok=True)
        descriptor, draft = mkstemp(suffix=PARTIAL, dir=path.parent)
        try:
            with os.fdopen(descriptor, "wb") as file:
                for chunk in content.chunks(2**20):
                    file.write(chunk.encode() if isinstance(chunk, str) else chunk)
                file.flush()
                os.fsync(descriptor)
            Path(draft).replace(path)
        except BaseException:
            Path(draft).unlink()
            raise
        # A name is part of its folder. Without this, a row could outlast its file in a power cut.
        for entry in (path, *new_folders):
            _sync_folder(entry.parent)
        return name


def _sync_folder(folder: Path) -> None:
    # Windows and some network file systems cannot do this.
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def stored_files(folder: str = "") -> Iterator[str]:
    """The name of every file in and below a folder of the site's storage."""
    try:
        folders, files = default_storage.listdir(folder)
    except FileNotFoundError:
        return
    prefix = f"{folder}/" if folder else ""
    yield from (prefix + name for name in files if not name.endswith(PARTIAL))
    for name in folders:
        yield from stored_files(prefix + name)


def delete_folder(folder: str) -> None:
    """Remove a folder of the site's storage, with anything half written that a crash has left."""
    try:
        folders, files = default_storage.listdir(folder)
    except FileNotFoundError:
        return
    for name in folders:
        delete_folder(f"{folder}/{name}")
    for name in files:
        default_storage.delete(f"{folder}/{name}")
    default_storage.delete(folder)
