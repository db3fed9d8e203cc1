"""The measurement table in memory: one DataFrame with `rows.MEASUREMENT_COLUMNS`.

Its index is the row number in the file. `value` holds floats, the names of classes, and None.
"""

from collections.abc import Collection, Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from morphometry.formats.identity import IDENTITY, read_identity
from morphometry.formats.names import fold
from morphometry.formats.records import Record, Value
from morphometry.formats.rows import MEASUREMENT_COLUMNS
from morphometry.formats.tables import Table

REQUIRED = ("case", "measurement", "value")


def measurement_frame(table: Table, classes: Collection[str] = ()) -> pd.DataFrame:
    """Check a measurement table. Only measurements in `classes` may have text values."""
    table.require(*REQUIRED)
    frame = read_identity(table)
    frame["measurement"] = keys = table.names("measurement", required=True)
    table.refuse(
        frame.duplicated(),
        "{measurement} is there twice for case {case} and the same reader. "
        "Repeat readings need a “round” column.",
    )
    folded = set(map(fold, classes))
    is_class = keys.isin([key for key in keys.cat.categories if fold(key) in folded]).to_numpy()
    numbers = replace(table, cells=table.cells[~is_class]).numbers("value").to_numpy()
    names = replace(table, cells=table.cells[is_class]).text("value").to_numpy(dtype=object)
    values = np.empty(len(frame), dtype=object)
    values[~is_class] = np.where(np.isnan(numbers), np.array(None), numbers)
    values[is_class] = np.where(names == "", np.array(None), names)
    frame["value"] = pd.Series(values, frame.index, dtype=object)
    frame["unit"] = table.labels("unit")
    frame["note"] = table.labels("note")
    return frame[list(MEASUREMENT_COLUMNS)]


def to_records(frame: pd.DataFrame, name: str = "") -> Iterator[Record]:
    """One record, with its values, per case, reader and round. `name` is the file's."""
    records: dict[tuple[object, ...], tuple[Record, dict[str, int]]] = {}
    columns = (*IDENTITY, "measurement", "value", "unit", "note")
    for row, case, reader, number, mode, source, key, *value in zip(
        frame.index.tolist(), *(frame[column].tolist() for column in columns), strict=True
    ):
        identity = (case, reader, number, mode, source)
        if identity not in records:
            rows: dict[str, int] = {}
            record = Record(case, reader, {}, number, mode, source, where=name, rows=rows)
            records[identity] = record, rows
        record, rows = records[identity]
        record.values[key] = Value(*value)
        rows[key] = row
    return (record for record, _ in records.values())
