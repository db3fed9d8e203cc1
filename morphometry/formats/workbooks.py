"""The cells of an XLSX file, as the text that a person sees in them."""

import io
import re
import warnings
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from datetime import datetime, time
from functools import partial
from typing import Any
from xml.etree.ElementTree import ParseError

import openpyxl

from morphometry.errors import InputError
from morphometry.formats.files import File
from morphometry.imaging.limits import check_expansion, check_file_size

Sheet = Callable[[], Iterator[list[str]]]

# openpyxl has no error of its own for a damaged workbook: it lets through whatever it runs into.
_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ParseError),
    *(AttributeError, LookupError, TypeError, ValueError),
)


@contextmanager
def opened(file: File) -> Iterator[dict[str, Sheet]]:
    """The visible sheets by title, each a function that goes through its rows from the first."""
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        try:
            _check_size(file)
            book = openpyxl.load_workbook(io.BytesIO(file.content), read_only=True, data_only=True)
            with closing(book):
                yield {
                    sheet.title: partial(_rows, sheet)
                    for sheet in book.worksheets
                    if sheet.sheet_state == "visible"
                }
        except InputError:
            raise
        except _DAMAGE:
            raise InputError(
                f"{file.name}: is not an Excel workbook (.xlsx), or is damaged."
            ) from None


def _check_size(file: File) -> None:
    with zipfile.ZipFile(io.BytesIO(file.content)) as archive:
        unpacked = sum(entry.file_size for entry in archive.infolist())
    try:
        check_expansion(len(file.content), unpacked)
        check_file_size(unpacked)
    except InputError as error:
        raise InputError(f"{file.name}: {error}. Save it as CSV.") from None


def _rows(sheet: Any) -> Iterator[list[str]]:
    sheet.reset_dimensions()  # Some programs declare a wrong size, which would cut rows off.
    for cells in sheet.iter_rows():
        row = [_text(cell) for cell in cells]
        while row and not row[-1]:
            row.pop()
        yield row


def _text(cell: Any) -> str:
    match cell.value:
        case None:
            return ""
        case str(text):
            return text.strip()
        case bool(flag):
            return str(flag).lower()
        case int(number) if re.fullmatch("00+", cell.number_format or ""):
            return str(number).zfill(len(cell.number_format))
        case datetime() as moment if moment.time() == time():
            return moment.date().isoformat()
        case value:
            return str(value)
