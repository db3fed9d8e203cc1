"""The one reader of users' tables: CSV, TSV and XLSX, as people really save them.

Every cell is read as text, so that a case named `001` keeps its name, and the caller says which
columns are numbers. Rows keep the numbers that a spreadsheet shows, for messages.
"""

import csv
import io
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from morphometry.errors import InputError
from morphometry.formats import numerals
from morphometry.formats.files import File
from morphometry.formats.names import fold, quoted
from morphometry.formats.spreadsheets import unguard

MAX_ROWS = 10_000_000
MAX_COLUMNS = 1_000
MAX_CELLS = 100_000_000
HEADER_WITHIN_ROWS = 50
SEPARATORS = ("\t", ";", ",", "|")
MISSING = frozenset({"", "na", "n/a", "#n/a", "nan", "null", "none", "-", "–", "—", "."})
"""What people and programs write for “no value” in a column of numbers."""


@dataclass(frozen=True)
class Table:
    """A table's cells, by column key: the header in lower case, with `_` between words."""

    name: str
    cells: pd.DataFrame
    """Raw text, indexed by row number. Read it through `text`, `numbers` and the like."""
    headers: Mapping[str, str]
    """Each column's header as it was typed, by key."""
    separator: str
    """Empty for a workbook."""

    def __len__(self) -> int:
        return len(self.cells)

    def __contains__(self, column: str) -> bool:
        return column in self.headers

    @property
    def columns(self) -> list[str]:
        return list(self.headers)

    @property
    def rows(self) -> "pd.Index[int]":
        return self.cells.index

    def error(self, row: int, cause: str) -> InputError:
        return InputError(f"{self.name}, row {row}: {cause}")

    def refuse(self, wrong: "NDArray[np.bool_] | pd.Series[bool]", cause: str) -> None:
        """Raise for the first row where `wrong` holds. `{column}` in `cause` is that row's cell."""
        if wrong.any():
            row = self.cells.iloc[int(np.argmax(wrong))]
            cause = re.sub(r"\{(\w+)\}", lambda field: quoted(row[field[1]].strip()), cause)
            raise self.error(int(self.rows[int(np.argmax(wrong))]), cause)

    def require(self, *columns: str) -> None:
        if missing := [column for column in columns if column not in self]:
            raise InputError(
                f"{self.name}: no column named {' or '.join(map(quoted, missing))}. "
                f"Its columns are {', '.join(map(quoted, islice(self.headers.values(), 20)))}."
            )

    def text(self, column: str, *, required: bool = False) -> "pd.Series[str]":
        """A column as trimmed text; empty where the cell, or the whole column, is absent."""
        return self.labels(column, required=required).astype("str")

    def labels(self, column: str, *, required: bool = False) -> "pd.Series[str]":
        """The same as `text`, as a categorical in order of appearance: quick to group by."""
        if column in self:
            codes, raw = pd.factorize(self.cells[column].to_numpy())
        else:
            codes, raw = np.zeros(len(self), dtype=np.intp), np.array([""], dtype=object)
        values = self._categorical([self._clean(text) for text in raw], codes)
        if required:
            self.require(column)
            cause = "is empty. Fill it in, or delete the row if it is a total or a note."
            self.refuse(values == "", f"{quoted(self.headers[column])} {cause}")
        return values

    def names(self, column: str, *, required: bool = False) -> "pd.Series[str]":
        """The same as `labels`, but names that fold alike all get their commonest spelling."""
        labels = self.labels(column, required=required)
        commonest = {fold(name) or name: name for name in labels.value_counts().index[::-1]}
        spelt = [commonest[fold(name) or name] for name in labels.cat.categories]
        return self._categorical(spelt, labels.cat.codes.to_numpy())

    def choices(
        self, column: str, allowed: Collection[str] | Mapping[str, str], default: str = ""
    ) -> "pd.Series[str]":
        """A column of keywords, in any letter case. A mapping gives each spelling's meaning."""
        meaning = dict(allowed) if isinstance(allowed, Mapping) else {key: key for key in allowed}
        spelt = {fold(spelling): value for spelling, value in meaning.items()} | {"": default}
        labels = self.labels(column)
        found = [spelt.get(fold(text)) for text in labels.cat.categories]
        values = self._categorical(found, labels.cat.codes.to_numpy())
        options = ", ".join(dict.fromkeys(meaning.values()))
        self.refuse(values.isna(), f"{column} is {{{column}}}, which is not one of: {options}.")
        return values

    def numbers(self, column: str, *, required: bool = False) -> "pd.Series[float]":
        """A column as finite floats, with NaN where a value, or the whole column, is absent."""
        values = np.full(len(self), np.nan)
        if column in self:
            texts = self.cells[column].to_numpy()
            filled = texts != ""
            values[filled] = self._parse(column, texts[filled], self.rows[filled])
        if required:
            self.require(column)
            self.refuse(np.isnan(values), f"{column} is {{{column}}}, which is not a number.")
        return pd.Series(values, self.rows)

    def integers(self, column: str, *, default: int, minimum: int = 0) -> "pd.Series[int]":
        values = self.numbers(column).fillna(default)
        wrong = (values % 1 != 0) | ((values < minimum) & (values != default)) | (values >= 2**31)
        self.refuse(wrong, f"{column} is {{{column}}}, not a whole number from {minimum} up.")
        return values.astype("int64")

    def _categorical(
        self, texts: Sequence[str | None], codes: NDArray[np.integer]
    ) -> "pd.Series[str]":
        """Each row's `texts[code]`. The texts need not be distinct."""
        merged, distinct = pd.factorize(np.array(texts, dtype=object))
        return pd.Series(pd.Categorical.from_codes(merged[codes], pd.Index(distinct)), self.rows)

    def _clean(self, text: str) -> str:
        if text.isalnum() and text.isascii():
            return text
        text = unicodedata.normalize("NFC", unguard(text) if self.separator else text)
        # Pasted text has these, and they would make two cases or patients of one.
        return re.sub("[\u00a0\u2007\u202f]", " ", text).strip()

    def _parse(
        self, column: str, texts: NDArray[np.object_], rows: "pd.Index[int]"
    ) -> NDArray[np.float64]:
        # Where semicolons separate, `1.234` may well be a thousand: such files take the long way.
        if self.separator != ";" or numerals.decimal_marks(texts[:100]) == {"."}:
            try:
                values = texts.astype(np.float64)
            except ValueError:
                pass
            else:
                if not np.isinf(values).any():
                    return values
        codes, distinct = pd.factorize(texts)
        meanings = [numerals.meanings(text) for text in distinct]
        mark = self._decimal_mark(distinct, meanings)
        parsed = np.full(len(distinct), np.nan)
        for code, (text, meaning) in enumerate(zip(distinct, meanings, strict=True)):
            if meaning and not numerals.is_ambiguous(meaning):
                parsed[code] = next(iter(meaning.values()))
            elif meaning and mark:
                parsed[code] = meaning[mark]
            if np.isfinite(parsed[code]) or text.strip().lower() in MISSING:
                continue
            cause = (
                "could be thousands or decimals. Save the table without thousands separators."
                if numerals.is_ambiguous(meaning)
                else "is not a number."
            )
            row = int(rows[int(np.argmax(codes == code))])
            raise self.error(row, f"{self.headers[column]} is {quoted(text)}, which {cause}")
        return parsed[codes]

    def _decimal_mark(self, texts: NDArray[np.object_], meanings: list[dict[str, float]]) -> str:
        """The mark that settles `1,234` in a column, or nothing if it would be a guess."""
        proven = {mark for meaning in meanings if len(meaning) == 1 for mark in meaning}
        proven = proven or numerals.decimal_marks(self.cells.head(200).to_numpy().ravel())
        if proven:
            return proven.pop() if len(proven) == 1 else ""
        numeric = [text for text, meaning in zip(texts, meanings, strict=True) if meaning]
        if self.separator != ";":
            return "" if any("," in text for text in numeric) else "."
        # Every value having three decimals is a fixed format; thousands would spare small values.
        return next((mark for mark in ",." if all(mark in text for text in numeric)), "")


class _Header(NamedTuple):
    known: int
    consistent: int
    row: int


def read_table(
    source: Path | File,
    *,
    required: Sequence[str] = (),
    optional: Sequence[str] = (),
    aliases: Mapping[str, str] | None = None,
) -> Table:
    """Read a CSV, TSV or XLSX file that has at least one row under its header.

    The header, the separator and a workbook's sheet are those that show most of the `required` and
    `optional` column keys. Other columns are kept. `aliases` maps other keys to the ones wanted.
    """
    file = source if isinstance(source, File) else File.read(source)
    aliases = aliases or {}
    known = {*required, *optional, *aliases}
    is_workbook = file.content.startswith(b"PK\x03\x04")
    grid, separator = _read_xlsx(file, known) if is_workbook else _read_text(file, known)
    table = _under_header(file.name, _without_empty_rows(grid), separator, aliases)
    table.require(*required)
    if not len(table):
        raise InputError(f"{file.name}: has a header but no rows.")
    return table


def _find_header(rows: Sequence[Sequence[str]], known: Collection[str]) -> _Header:
    """The row with most known names, or failing that the first that is as full as the data."""
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
    widths = Counter(len(row) for row, count in zip(rows, filled, strict=True) if count > 1)
    consistent = max(widths.values(), default=0)
    hits = [len({fold(cell) for cell in row} & set(known)) for row in rows]
    if any(hits):
        best = max(range(len(rows)), key=lambda row: (hits[row], min(filled[row], 2), -row))
        return _Header(hits[best], consistent, best)
    # One short will do: pandas and R leave the corner cell empty.
    usual = max(filled, default=0)
    enough = max(usual - 1, min(usual, 2), 1)
    return _Header(0, consistent, next((n for n, f in enumerate(filled) if f >= enough), 0))


def _read_text(file: File, known: Collection[str]) -> tuple[pd.DataFrame, str]:
    if file.content.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError(f"{file.name}: is an old or encrypted Excel file. Save it as .xlsx.")
    head = file.text()[: 2**17 - 1]  # The csv module refuses longer fields.
    if not head.strip():
        raise InputError(f"{file.name}: is empty.")
    if (nul := file.content.find(b"\0")) >= 0:
        line = file.content.count(b"\n", 0, nul) + 1
        raise InputError(f"{file.name}, line {line}: has a NUL character, so it is not plain text.")
    samples = {
        separator: list(
            islice(
                csv.reader(
                    io.StringIO(head, newline=""), delimiter=separator, skipinitialspace=True
                ),
                HEADER_WITHIN_ROWS,
            )
        )
        for separator in SEPARATORS
    }
    headers = {separator: _find_header(rows, known) for separator, rows in samples.items()}
    separator = max(SEPARATORS, key=lambda separator: headers[separator][:2])
    first = headers[separator].row
    width = max(map(len, samples[separator]))
    lines = max(file.content.count(b"\n"), file.content.count(b"\r"))
    _check_shape(file.name, lines, width)
    try:
        grid = pd.read_csv(
            io.BytesIO(file.content),
            sep=separator,
            names=range(width),
            dtype=object,
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=True,
            encoding="utf-8-sig",
        )
    except pd.errors.ParserError as error:
        if long_row := re.search(r"in line (\d+), saw", str(error)):
            raise _too_many_cells(file.name, int(long_row[1])) from None
        if open_quote := re.search(r"string starting at row (\d+)", str(error)):
            row = int(open_quote[1]) + 1
            raise InputError(f"{file.name}, row {row}: a quotation mark is not closed.") from None
        raise InputError(f"{file.name}: cannot be read as a table.") from None
    grid.index = pd.RangeIndex(1, len(grid) + 1)
    return grid.iloc[first:], separator


def _read_xlsx(file: File, known: Collection[str]) -> tuple[pd.DataFrame, str]:
    from morphometry.formats import workbooks  # openpyxl is slow to load, and CSV needs none of it.

    with workbooks.opened(file) as sheets:
        samples = {
            title: list(islice(rows(), HEADER_WITHIN_ROWS)) for title, rows in sheets.items()
        }
        samples = {title: rows for title, rows in samples.items() if any(map(any, rows))}
        if not samples:
            raise InputError(f"{file.name}: is empty.")
        headers = {title: _find_header(rows, known) for title, rows in samples.items()}
        title = max(headers, key=lambda title: headers[title].known)
        first = headers[title].row
        # A sheet with the same header continues the table; reading one alone would lose rows.
        alike = [t for t in headers if samples[t][headers[t].row] == samples[title][first]]
        if len(alike) > 1:
            raise InputError(
                f"{file.name}: the sheets {' and '.join(map(quoted, alike[:2]))} have the same "
                "columns. Put the rows on one sheet, or save each sheet as a file of its own."
            )
        rows: list[list[str]] = []
        width = 0
        for row in sheets[title]():
            rows.append(row)
            width = max(width, len(row))
            _check_shape(file.name, len(rows), width)
    padded = [row + [""] * (width - len(row)) for row in rows]
    return pd.DataFrame(padded, pd.RangeIndex(1, len(rows) + 1), dtype=object).iloc[first:], ""


def _check_shape(name: str, rows: int, columns: int) -> None:
    if rows > MAX_ROWS or columns > MAX_COLUMNS or rows * columns > MAX_CELLS:
        raise InputError(
            f"{name}: is too large. A table can have {MAX_ROWS:,} rows, {MAX_COLUMNS:,} columns "
            f"and {MAX_CELLS:,} cells."
        )


def _too_many_cells(name: str, row: int) -> InputError:
    return InputError(
        f"{name}, row {row}: has more cells than the header. Is there a separator, such as a "
        "decimal comma, inside a value that is not in quotation marks?"
    )


def _without_empty_rows(grid: pd.DataFrame) -> pd.DataFrame:
    empty = np.arange(len(grid))
    for column in grid:
        empty = empty[grid[column].to_numpy()[empty] == ""]
    return grid.drop(grid.index[empty]) if len(empty) else grid


def _under_header(
    name: str, grid: pd.DataFrame, separator: str, aliases: Mapping[str, str]
) -> Table:
    if grid.empty:
        raise InputError(f"{name}: is empty.")
    typed = [unicodedata.normalize("NFC", unguard(cell)).strip() for cell in grid.iloc[0]]
    body = grid.iloc[1:]
    last_named = max((position for position, header in enumerate(typed) if header), default=-1)
    keys = {fold(header) for header in typed}
    headers: dict[str, str] = {}
    kept = []
    for position, header in enumerate(typed):
        if not header:
            used = body[position].to_numpy() != ""
            if not used.any():
                continue
            if position > last_named and separator:
                raise _too_many_cells(name, int(body.index[int(np.argmax(used))]))
            header = f"column {position + 1}"
        key = fold(header) or header
        if key in aliases and aliases[key] not in keys | headers.keys():
            key = aliases[key]
        if key in headers:
            raise InputError(
                f"{name}, row {grid.index[0]}: two columns are named {quoted(header)}."
            )
        headers[key] = header
        kept.append(position)
    return Table(name, body[kept].set_axis(list(headers), axis="columns"), headers, separator)
