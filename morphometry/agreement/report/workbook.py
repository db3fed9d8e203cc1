"""A report's tables as a workbook, in which numbers are numbers and intervals have own columns."""

import io
import re
from collections import defaultdict
from collections.abc import Sequence

from morphometry.agreement.report.document import Section, Table, Text
from morphometry.formats import spreadsheets

_Row = list[spreadsheets.Cell]


def workbook(sections: Sequence[Section]) -> bytes:
    """Tables of one kind share a sheet, and its first column says which each row is of."""
    sheets: dict[str, list[tuple[list[str], list[_Row]]]] = defaultdict(list)
    for section in sections:
        topic = section.title
        for block in section.blocks:
            if isinstance(block, Text) and block.tone == "heading":
                topic = f"{section.title}: {block.text}"
            elif isinstance(block, Table) and block.rows:
                title = re.sub(r"[\[\]:*?/\\]", "", block.sheet or block.title)[:31]
                sheets[title].append(_flat(topic, block))
    target = io.BytesIO()
    spreadsheets.write_xlsx(target, {title: _stacked(parts) for title, parts in sheets.items()})
    return target.getvalue()


def _flat(topic: str, table: Table) -> tuple[list[str], list[_Row]]:
    cells = table.cells
    ranged = [any(row[at].ci for row in cells) for at in range(len(table.header))]
    header = ["Section", *["Table"] * bool(table.sheet)]
    for name, has_interval in zip(table.header, ranged, strict=True):
        header += [name, *["95% CI from", "95% CI to"] * has_interval]
    rows: list[_Row] = []
    for source in cells:
        row: _Row = [topic, *[table.title] * bool(table.sheet)]
        for cell, has_interval in zip(source, ranged, strict=True):
            words = f"{cell.text}: {cell.reason}" if cell.reason else cell.text
            row.append(cell.value if cell.value is not None else None if words == "–" else words)
            row += (cell.ci or (None, None)) * has_interval
        rows.append(row)
    return header, rows


def _stacked(parts: list[tuple[list[str], list[_Row]]]) -> tuple[list[str], list[_Row]]:
    """A table whose columns differ from those above it repeats its header."""
    above = parts[0][0]
    stacked: list[_Row] = []
    for header, rows in parts:
        if header != above:
            stacked += [[], [*header]]
        stacked += rows
        above = header
    return parts[0][0], stacked
