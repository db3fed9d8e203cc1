"""Writing CSV and XLSX in which no text runs as a formula and numbers stay numbers."""

import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import UTC, datetime
from itertools import chain
from pathlib import Path
from typing import IO

Cell = str | float | bool | None
Rows = Iterable[Sequence[Cell]]

CHUNK_CHARACTERS = 2**17
XLSX_ROWS = 1_048_576

# A cell can begin wherever a spreadsheet might split the line, which in much of Europe is at `;`.
_CELL_START = r"(?:^|(?<=[;\t\r\n]))"
_FORMULA = r"""(?=['" ]*[-=+@＝＋－＠])"""
_UNGUARDED = re.compile(_CELL_START + _FORMULA)
_GUARDED = re.compile(_CELL_START + "'" + _FORMULA)
_NEEDS_QUOTES = re.compile(r'[",;\t\r\n]')


def guard(text: str) -> str:
    """Put an apostrophe before whatever a spreadsheet would run as a formula."""
    return _UNGUARDED.sub("'", text)


def unguard(text: str) -> str:
    """The exact inverse of `guard`."""
    return _GUARDED.sub("", text) if "'" in text else text


def csv_cell(value: Cell) -> str:
    """One field. Floats keep every digit; None and NaN are empty."""
    if isinstance(value, str):
        text = guard(value)
        return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text
    if isinstance(value, bool):
        return "true" if value else "false"
    return "" if value is None or not math.isfinite(value) else str(value)


def csv_line(row: Iterable[Cell]) -> str:
    return ",".join(map(csv_cell, row)) + "\n"


def csv_chunks(header: Sequence[str], rows: Rows) -> Iterator[bytes]:
    """A CSV file in UTF-8, a piece at a time."""
    return chunked(map(csv_line, chain([header], rows)))


def chunked(pieces: Iterable[str]) -> Iterator[bytes]:
    """Join small pieces of text into chunks that are worth a write."""
    pending: list[str] = []
    size = 0
    for piece in pieces:
        pending.append(piece)
        size += len(piece)
        if size >= CHUNK_CHARACTERS:
            yield "".join(pending).encode()
            pending, size = [], 0
    if pending:
        yield "".join(pending).encode()


def write_xlsx(target: Path | IO[bytes], sheets: Mapping[str, tuple[Sequence[str], Rows]]) -> None:
    """Write `{title: (header, rows)}` in constant memory; the same rows give the same bytes.

    Rows beyond what a sheet holds continue on `title 2`, `title 3`...
    """
    import xlsxwriter  # Only here, so that a CSV download does not load it.

    with xlsxwriter.Workbook(target, {"constant_memory": True, "use_zip64": True}) as book:
        book.set_properties({"created": datetime(2000, 1, 1, tzinfo=UTC)})
        bold = book.add_format({"bold": True})
        # Keeps text from becoming a formula when someone edits its cell.
        literal = book.add_format({"quote_prefix": True})

        def add_sheet(title: str, header: Sequence[str]) -> "xlsxwriter.worksheet.Worksheet":
            sheet = book.add_worksheet(title)
            sheet.freeze_panes(1, 0)
            for column, name in enumerate(header):
                sheet.set_column(column, column, max(12, len(name) + 2))
                sheet.write_string(0, column, name, bold)
            return sheet

        for title, (header, rows) in sheets.items():
            sheet = add_sheet(title, header)
            for count, row in enumerate(rows):
                page, line = divmod(count, XLSX_ROWS - 1)
                if page and not line:
                    sheet = add_sheet(f"{title} {page + 1}", header)
                for column, value in enumerate(row):
                    if isinstance(value, str):
                        style = literal if _UNGUARDED.match(value) else None
                        if value:
                            sheet.write_string(line + 1, column, value, style)
                    elif isinstance(value, bool):
                        sheet.write_boolean(line + 1, column, value)
                    elif value is not None and math.isfinite(value):
                        sheet.write_number(line + 1, column, value)
