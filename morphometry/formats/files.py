"""Files that users bring, and the limits on them."""

import io
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from morphometry.errors import InputError

MAX_FILE_BYTES = 512 * 2**20
MAX_UNPACKED_BYTES = 2 * 2**30
MAX_ARCHIVE_ENTRIES = 1_000_000


class File(NamedTuple):
    """A file's content, and the name by which messages refer to it."""

    name: str
    content: bytes

    @classmethod
    def read(cls, path: Path, name: str = "") -> "File":
        name = name or path.name
        try:
            check_size(name, path.stat().st_size)
            return cls(name, path.read_bytes())
        except OSError as error:
            raise InputError(f"{name}: cannot be read ({error.strerror}).") from None

    def text(self) -> str:
        try:
            return self.content.decode("utf-8-sig")
        except UnicodeDecodeError as error:
            line = self.content.count(b"\n", 0, error.start) + 1
            raise InputError(
                f"{self.name}, line {line}: this is not UTF-8 text. Save it again as UTF-8 "
                "(in Excel: “CSV UTF-8”, or a workbook in .xlsx)."
            ) from None

    @property
    def is_zip(self) -> bool:
        return self.content.startswith(b"PK\x03\x04")

    @contextmanager
    def unzipped(self) -> Iterator[zipfile.ZipFile]:
        """The archive, once its declared sizes, which `zipfile` holds it to, are within limits."""
        try:
            archive = zipfile.ZipFile(io.BytesIO(self.content))
        except (zipfile.BadZipFile, NotImplementedError, ValueError):
            raise InputError(f"{self.name}: the file is damaged or cut short.") from None
        with archive:
            entries = archive.infolist()
            if len(entries) > MAX_ARCHIVE_ENTRIES:
                raise InputError(f"{self.name}: holds more than {MAX_ARCHIVE_ENTRIES:,} files.")
            if sum(entry.file_size for entry in entries) > MAX_UNPACKED_BYTES:
                limit = MAX_UNPACKED_BYTES // 2**30
                raise InputError(f"{self.name}: unpacks to more than {limit} GB.")
            yield archive


def check_size(name: str, size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise InputError(f"{name}: is larger than {MAX_FILE_BYTES // 2**20} MB. Split it.")
