"""From a landmark table to a measurement table, a column at a time. This module loads pandas."""

import math
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import orjson
import pandas as pd
from numpy.typing import NDArray

from morphometry.errors import InputError
from morphometry.formats.identity import IDENTITY
from morphometry.formats.landmarks import read_landmarks
from morphometry.formats.names import fold, quoted
from morphometry.formats.rows import MEASUREMENT_COLUMNS
from morphometry.formats.spreadsheets import csv_cell, csv_line
from morphometry.marks import Spacing
from morphometry.protocols.batch import evaluate_stack, rows_at_once
from morphometry.protocols.evaluator import Stack
from morphometry.protocols.protocol import Protocol
from morphometry.protocols.schema import Measurement
from morphometry.protocols.source import suggest
from morphometry.protocols.validation import VERTEX_COUNTS

Integers = NDArray[np.integer]


def measure_table(protocol: Protocol, path: Path, spacing: Spacing | None) -> Iterator[str]:
    """The measurement table, as pieces of CSV. Bad input raises before the first piece."""
    frame = read_landmarks(path)
    reading = frame.groupby(list(IDENTITY), observed=True, sort=False).ngroup().to_numpy(np.intp)
    position = _positions(protocol, frame, path.name)
    _check(protocol, frame, reading, position, path.name)

    order = np.lexsort((frame["index"].to_numpy(), reading))
    reading, position = reading[order], position[order]
    numbers = frame[["x", "y", "radius"]].to_numpy()[order]
    starts = np.flatnonzero(np.diff(reading, prepend=-1, append=-1))
    readings = frame.iloc[order[starts[:-1]]]
    heads, tails = _cells(readings, "case", "reader", "round"), _cells(readings, "mode", "source")
    tails += "\n"

    yield csv_line(MEASUREMENT_COLUMNS)
    size = rows_at_once(protocol)
    for first in range(0, len(readings), size):
        last = min(first + size, len(readings))
        rows = slice(starts[first], starts[last])
        stack = _stack(protocol, reading[rows] - first, position[rows], numbers[rows], spacing)
        batch = evaluate_stack(protocol, stack)
        # Every line is a few strings that already exist, so one join makes the whole piece.
        pieces = np.empty((last - first, len(protocol.measurements), 5), dtype=object)
        pieces[..., 0], pieces[..., 4] = heads[first:last, None], tails[first:last, None]
        for column, entry in enumerate(protocol.measurements):
            pieces[:, column, 1] = f",{entry.key},"
            pieces[:, column, 2] = _values(entry, batch.values[entry.key])
            pieces[:, column, 3] = _endings(entry, batch.notes[entry.key], spacing)
        yield "".join(pieces.ravel().tolist())


def _error(name: str, frame: pd.DataFrame, wrong: NDArray[np.bool_], cause: str) -> InputError:
    row = int(np.argmax(wrong))
    return InputError(
        f"{name}, row {frame.index[row]}: {quoted(frame['landmark'].iloc[row])} {cause}"
    )


def _positions(protocol: Protocol, frame: pd.DataFrame, name: str) -> Integers:
    """Each row's input, which it may name by key or by label, as its position in the protocol."""
    known = {fold(entry.label): i for i, entry in enumerate(protocol.inputs)}
    known |= {fold(entry.key): i for i, entry in enumerate(protocol.inputs)}
    landmarks = frame["landmark"].cat
    position = np.array([known.get(fold(text), -1) for text in landmarks.categories])[
        landmarks.codes
    ]
    if (unknown := position < 0).any():
        hint = suggest(frame["landmark"][unknown].iloc[0], list(protocol.inputs_by_key))
        raise _error(name, frame, unknown, f"is not a landmark of this protocol.{hint}")
    return np.asarray(position, np.intp)


def _check(
    protocol: Protocol, frame: pd.DataFrame, reading: Integers, position: Integers, name: str
) -> None:
    mark = pd.factorize(reading * len(protocol.inputs) + position)[0]
    vertices = np.bincount(mark)[mark]
    spelling = frame["landmark"].cat.codes.to_numpy()
    spelt = np.empty(len(mark), spelling.dtype)
    spelt[mark] = spelling
    if (twice := spelt[mark] != spelling).any():
        raise _error(name, frame, twice, "is in the same reading again, spelled another way.")
    visible = frame["visible"].to_numpy()
    coordinates = frame[["x", "y"]].to_numpy()
    if (outside := np.fmin(*coordinates.T) < 0).any():
        raise _error(name, frame, outside, "is outside the image: a coordinate is negative.")
    for index, entry in enumerate(protocol.inputs):
        own = visible & (position == index)
        least, most = VERTEX_COUNTS[entry.kind]
        if (wrong := own & ((vertices < least) | (vertices > most))).any():
            needed = "one row" if most == 1 else f"{least} to {most:,} rows, numbered in “index”"
            raise _error(name, frame, wrong, f"needs {needed}, not {vertices[wrong][0]:,}.")
        if entry.kind == "circle" and (wrong := own & frame["radius"].isna().to_numpy()).any():
            raise _error(name, frame, wrong, "is a circle, and needs a radius.")


def _stack(
    protocol: Protocol,
    reading: Integers,
    position: Integers,
    numbers: NDArray[np.float64],
    spacing: Spacing | None,
) -> Stack:
    """Rows of x, y and radius, sorted by reading and vertex, as one array per input."""
    size = int(reading[-1]) + 1
    inputs, invisible = {}, {}
    for index, entry in enumerate(protocol.inputs):
        own = position == index
        counts = np.bincount(reading[own], minlength=size)
        # A last row of NaN stands for every reading that lacks this input.
        rows = np.vstack([numbers[own], np.full(3, math.nan)])
        first = np.where(counts > 0, np.cumsum(counts) - counts, -1)
        invisible[entry.key] = (counts > 0) & np.isnan(rows[first, 0])
        if entry.kind in ("line", "outline"):
            steps = np.minimum(np.arange(max(counts.max(), 2)), np.maximum(counts - 1, 0)[:, None])
            inputs[entry.key] = rows[first[:, None] + steps, :2]
        else:
            inputs[entry.key] = rows[first, : 3 if entry.kind == "circle" else 2]
    return Stack(
        inputs, np.tile(np.array(spacing or (math.nan, math.nan), float), (size, 1)), invisible
    )


def _cells(frame: pd.DataFrame, first: str, *others: str) -> NDArray[np.object_]:
    """Each row's cells in these columns, with commas between."""
    codes, distinct = pd.factorize(frame[first])
    cells = np.array([csv_cell(value) for value in distinct.tolist()], dtype=object)
    return (cells + ",")[codes] + _cells(frame, *others) if others else cells[codes]


def _values(measurement: Measurement, values: NDArray[np.float64]) -> NDArray[np.object_]:
    if measurement.kind == "number":
        # orjson prints floats exactly, and several times faster than `repr`.
        texts = orjson.dumps(values.tolist()).decode()[1:-1].replace("null", "").split(",")
        return np.array(texts, dtype=object)
    codes, distinct = pd.factorize(values)
    names = map(measurement.decode, distinct.tolist())
    cells = (csv_cell(name) if isinstance(name, str) else f"{name:.15g}" for name in names)
    # An undefined value has the code -1, which takes the last cell.
    return np.array([*cells, ""], dtype=object)[codes]


def _endings(
    measurement: Measurement, notes: NDArray[np.object_], spacing: Spacing | None
) -> NDArray[np.object_]:
    """The `,unit,note,` of each reading."""
    unit = csv_cell(measurement.unit_for(calibrated=spacing is not None))
    codes, distinct = pd.factorize(notes)
    return np.array([f",{unit},{csv_cell(note)}," for note in distinct], dtype=object)[codes]
