"""An export's files as one ZIP archive, or in a folder."""

import io
import zipfile
from collections.abc import Iterable, Iterator
from pathlib import Path

from typing_extensions import Buffer

from morphometry.formats.records import Entry
from morphometry.formats.spreadsheets import CHUNK_CHARACTERS

_UNIX = 3


class _Pipe(io.RawIOBase):
    """Cannot seek, so `zipfile` writes each entry's sizes after it and never goes back."""

    def __init__(self) -> None:
        self.pending = bytearray()

    def write(self, data: Buffer) -> int:
        self.pending += data
        return len(memoryview(data))

    def take(self) -> bytes:
        taken, self.pending = bytes(self.pending), bytearray()
        return taken


def zip_chunks(entries: Iterable[Entry]) -> Iterator[bytes]:
    """An archive, a piece at a time. It holds no time or system, so its bytes are repeatable."""
    pipe = _Pipe()
    with zipfile.ZipFile(pipe, "w") as archive:
        for path, chunks in entries:
            info = zipfile.ZipInfo(path)
            info.create_system, info.external_attr = _UNIX, 0o100644 << 16
            if not path.endswith(".png"):
                info.compress_type = zipfile.ZIP_DEFLATED
            with archive.open(info, "w", force_zip64=not isinstance(chunks, list)) as file:
                for chunk in chunks:
                    file.write(chunk)
                    if len(pipe.pending) >= CHUNK_CHARACTERS:
                        yield pipe.take()
    yield pipe.take()


def write_file(path: Path, chunks: Iterable[bytes]) -> None:
    """Write a file whole or not at all."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.is_symlink() or (
        path.exists() and not path.is_file()
    ):  # A link or a pipe must not be replaced.
        with path.open("wb") as stream:
            stream.writelines(chunks)
        return
    partial = path.with_name(f".{path.name[:100]}.partial")
    try:
        with partial.open("wb") as file:
            file.writelines(chunks)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
