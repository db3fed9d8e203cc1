"""Writing the landmark and measurement tables, a record at a time and without pandas."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from operator import add

import orjson

from morphometry.formats.records import Record
from morphometry.formats.spreadsheets import Cell, chunked, csv_cell, csv_chunks, csv_line

LANDMARK_COLUMNS = (
    *("case", "reader", "landmark", "x", "y", "round", "index", "radius"),
    *("mode", "origin", "visible", "source", "uncertainty"),
)
MEASUREMENT_COLUMNS = (
    *("case", "reader", "round", "measurement", "value", "unit", "note", "mode", "source"),
)


def landmark_rows(record: Record) -> Iterator[tuple[Cell, ...]]:
    """One row per point or vertex, and one without coordinates for `not visible`."""
    placed = "placed" if record.source == "reader" else ""
    for key, mark in record.marks.items():
        points = mark["points"]
        for index, (x, y) in enumerate(points) if points else [(0, (None, None))]:
            yield (
                *(record.case, record.reader, key, x, y, record.round),
                index if len(points) > 1 else None,
                mark.get("radius"),
                *(record.mode, mark.get("origin", placed), bool(points), record.source),
                mark.get("uncertainty"),
            )


def landmark_csv(records: Iterable[Record]) -> Iterator[bytes]:
    """The landmark table as CSV, in chunks."""
    yield csv_line(LANDMARK_COLUMNS).encode()
    yield from chunked(map(_landmark_lines, records))


@lru_cache(maxsize=256)
def _key_cells(*keys: str) -> list[str]:
    return [f"{csv_cell(key)}," for key in keys]


def _landmark_lines(record: Record) -> str:
    """`landmark_rows` as CSV. Formatting once what rows share is several times quicker."""
    start = f"{csv_cell(record.case)},{csv_cell(record.reader)},"
    placed = "placed" if record.source == "reader" else ""
    number, mode, source = record.round, record.mode, record.source
    marks = record.marks.values()
    if marks and all(len(mark) == len(mark["points"]) == 1 for mark in marks):
        # Nothing but points, which is the usual reading: one call spells all of its numbers.
        pairs = orjson.dumps([mark["points"][0] for mark in marks]).decode()[2:-2].split("],[")
        end = f",{number},,,{mode},{placed},true,{source},\n"
        return start + (end + start).join(map(add, _key_cells(*record.marks), pairs)) + end
    lines = []
    for key, mark in zip(_key_cells(*record.marks), marks, strict=True):
        points = mark["points"]
        head = start + key
        tail = (
            f"{mark.get('radius', '')},{mode},{mark.get('origin', placed)},"
            f"{'true' if points else 'false'},{source},{mark.get('uncertainty', '')}\n"
        )
        if len(points) > 1:
            pairs = orjson.dumps(points).decode()[2:-2].split("],[")
            lines += [f"{head}{xy},{number},{index},{tail}" for index, xy in enumerate(pairs)]
        else:
            xy = orjson.dumps(points).decode()[2:-2] or ","
            lines.append(f"{head}{xy},{number},,{tail}")
    return "".join(lines)


def measurement_rows(record: Record) -> Iterator[tuple[Cell, ...]]:
    for key, value in record.values.items():
        yield record.case, record.reader, record.round, key, *value, record.mode, record.source


def measurement_csv(records: Iterable[Record]) -> Iterator[bytes]:
    """The measurement table as CSV, in chunks."""
    return csv_chunks(MEASUREMENT_COLUMNS, (row for r in records for row in measurement_rows(r)))
