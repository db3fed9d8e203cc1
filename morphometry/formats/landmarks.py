"""The landmark table in memory: one DataFrame with `rows.LANDMARK_COLUMNS`.

Its index is the row number in the file. Text columns are categorical; `x` and `y` are NaN where
`visible` is false; `index` is -1 where it was not given; `radius` and `uncertainty` may be NaN.
"""

from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import get_args

import numpy as np
import pandas as pd

from morphometry.formats.files import File
from morphometry.formats.identity import ALIASES, IDENTITY, read_identity
from morphometry.formats.records import Record
from morphometry.formats.rows import LANDMARK_COLUMNS
from morphometry.formats.tables import Table, read_table
from morphometry.marks import Mark, Origin

REQUIRED = ("case", "landmark", "x", "y")
LANDMARK_ALIASES = ALIASES | {
    **dict.fromkeys(("point", "keypoint", "label"), "landmark"),
    **{f"{axis}_{unit}": axis for axis in "xy" for unit in ("px", "pixel", "pixels")},
}
_VISIBLE = {
    **dict.fromkeys(("true", "yes", "y", "t", "1", "1.0", "visible", "wahr", "vrai"), "true"),
    **dict.fromkeys(
        ("false", "no", "n", "f", "0", "0.0", "not visible", "falsch", "faux"), "false"
    ),
}


def read_landmarks(source: Path | File) -> pd.DataFrame:
    """Read and check a landmark table. Without a `reader` column, every reader is empty."""
    table = read_table(
        source, required=REQUIRED, optional=LANDMARK_COLUMNS, aliases=LANDMARK_ALIASES
    )
    return landmark_frame(table)


def landmark_frame(table: Table) -> pd.DataFrame:
    table.require(*REQUIRED)
    frame = read_identity(table)
    frame["landmark"] = table.names("landmark", required=True)
    frame["visible"] = visible = table.choices("visible", _VISIBLE, "true") == "true"
    for axis in "xy":
        frame[axis] = table.numbers(axis).where(visible)
        table.refuse(
            visible & frame[axis].isna(),
            f"{axis} is {{{axis}}}, which is not a number. Leave out a landmark that was not "
            "read; for one that could not be seen, put false in a column named “visible”.",
        )
    frame["index"] = table.integers("index", default=-1)
    frame["radius"] = table.numbers("radius").where(visible)
    table.refuse(frame["radius"] <= 0, "radius is {radius}, but must be above zero.")
    frame["origin"] = table.choices("origin", get_args(Origin), "placed")
    if "origin" in table and "mode" not in table:
        readings = [frame[column] for column in IDENTITY]
        suggested = (frame["origin"] != "placed").groupby(readings, observed=True).transform("any")
        frame["mode"] = pd.Categorical(np.where(suggested, "assisted", "blind"))
    frame["uncertainty"] = table.numbers("uncertainty")
    table.refuse(frame["uncertainty"] < 0, "uncertainty is {uncertainty}, but cannot be negative.")
    if "source" not in table and frame["uncertainty"].notna().any():
        frame["source"] = frame["source"].mask(frame["source"] == "reader", "model")
    _check_vertices(table, frame)
    return frame[list(LANDMARK_COLUMNS)]


def _check_vertices(table: Table, frame: pd.DataFrame) -> None:
    mark = frame.groupby([*IDENTITY, "landmark"], observed=True, sort=False).ngroup().to_numpy()
    several = np.bincount(mark)[mark] > 1
    if not several.any():
        return
    index = frame["index"].to_numpy()
    again = pd.Series(mark).duplicated().to_numpy()
    unnumbered = np.bincount(mark, weights=index < 0)[mark] > 0
    repeated = pd.DataFrame({"mark": mark, "index": index}).duplicated().to_numpy()
    table.refuse(
        repeated | (again & unnumbered),
        "{landmark} is there twice for case {case} and the same reader. Repeat readings need a "
        "“round” column, and the vertices of a line or an outline each their own “index”.",
    )
    table.refuse(several & ~frame["visible"], "{landmark} has vertices, but is also not visible.")


def to_records(frame: pd.DataFrame, name: str = "") -> Iterator[Record]:
    """One record, with its marks, per case, reader and round. `name` is the file's."""
    reading = frame.groupby(list(IDENTITY), observed=True, sort=False).ngroup().to_numpy()
    mark = frame.groupby([reading, "landmark"], observed=True, sort=False).ngroup().to_numpy()
    order = np.lexsort((frame["index"].to_numpy(), mark, reading))
    frame = frame.iloc[order]
    points = frame[["x", "y"]].to_numpy()
    mark_starts = np.flatnonzero(np.diff(mark[order], prepend=-1))
    vertices = np.append(mark_starts, len(frame))
    marks = frame.iloc[mark_starts]
    reading_starts = np.flatnonzero(np.diff(reading[order][mark_starts], prepend=-1))
    readings = marks.iloc[reading_starts]
    details = ("landmark", "visible", "radius", "origin", "uncertainty")
    columns = [marks.index.to_numpy(), *(marks[column].to_numpy() for column in details)]
    for (case, reader, number, mode, source), (first, last) in zip(
        zip(*(readings[column].tolist() for column in IDENTITY), strict=True),
        pairwise([*reading_starts.tolist(), len(marks)]),
        strict=True,
    ):
        rows: dict[str, int] = {}
        record = Record(case, reader, {}, number, mode, source, where=name, rows=rows)
        bounds = (vertices[first : last + 1] - vertices[first]).tolist()
        own = points[vertices[first] : vertices[last]].tolist()
        for (start, stop), row, key, visible, radius, origin, uncertainty in zip(
            pairwise(bounds), *(column[first:last].tolist() for column in columns), strict=True
        ):
            rows[key] = row
            record.marks[key] = made = Mark(points=own[start:stop] if visible else [])
            if radius > 0:
                made["radius"] = radius
            if origin in ("accepted", "corrected"):
                made["origin"] = origin
            if uncertainty >= 0:
                made["uncertainty"] = uncertainty
        yield record
