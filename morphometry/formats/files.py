"""A file that a user brings."""

from pathlib import Path
from typing import NamedTuple

from morphometry.errors import InputError
from morphometry.imaging.read import read_file


class File(NamedTuple):
    """A file's content, and the name by which messages refer to it."""

    name: str
    content: bytes

    @classmethod
    def read(cls, path: Path, name: str = "") -> "File":
        name = name or path.name
        try:
            return cls(name, read_file(path))
        except InputError as error:
            raise InputError(f"{name}: {error}.") from None

    def text(self) -> str:
        try:
            return self.content.decode("utf-8-sig")
        except UnicodeDecodeError as error:
            line = self.content.count(b"\n", 0, error.start) + 1
            raise InputError(
                f"{self.name}, line {line}: this is not UTF-8 text. Save it again as UTF-8 "
                "(in Excel: “CSV UTF-8”, or a workbook in .xlsx)."
            ) from None
