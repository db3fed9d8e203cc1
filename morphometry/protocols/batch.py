"""Measuring many readings at once."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from morphometry.marks import Answers, Mark, Marks, Spacing
from morphometry.protocols.evaluator import Run, Stack
from morphometry.protocols.protocol import Protocol
from morphometry.protocols.schema import InputKind

T = TypeVar("T", bound=np.generic)


@dataclass(frozen=True)
class Batch:
    """Results by key, each with one element per reading."""

    values: dict[str, NDArray[np.float64]]
    """NaN where undefined. A named class is its position: see `Measurement.decode`."""
    notes: dict[str, NDArray[np.object_]]
    """Why a value is undefined; otherwise empty."""
    calibrated: NDArray[np.bool_]
    """For `Measurement.unit_for`."""
    failed_checks: dict[str, NDArray[np.bool_]]
    exclusions: dict[str, NDArray[np.bool_]]
    """The computed exclusions, true where they apply."""


def evaluate_batch(
    protocol: Protocol,
    readings: Sequence[Marks],
    spacings: Sequence[Spacing | None],
    answers: Sequence[Answers] | None = None,
) -> Batch:
    """Measure valid readings, each with its own image's spacing."""
    size = rows_at_once(protocol)
    parts = (slice(start, start + size) for start in range(0, len(readings) or 1, size))
    stacks = (
        stack_readings(protocol, readings[p], spacings[p], answers[p] if answers else ())
        for p in parts
    )
    return join_batches([evaluate_stack(protocol, stack) for stack in stacks])


def rows_at_once(protocol: Protocol) -> int:
    """A size that bounds memory: every result is kept, and every path padded to the longest."""
    has_paths = any(entry.kind in ("line", "outline") for entry in protocol.inputs)
    return 256 if has_paths else min(8192, 2_000_000 // len(protocol.program.steps))


def evaluate_stack(protocol: Protocol, readings: Stack) -> Batch:
    program = protocol.program
    measured = [program.named[entry.key] for entry in protocol.measurements]
    run = Run(
        protocol, readings, [*measured, *program.checks.values(), *program.exclusions.values()]
    )
    shape = run.calibrated.shape
    values, notes = {}, {}
    for entry in protocol.measurements:
        value, cause = run.measured(entry)
        causes, positions = np.unique(cause, return_inverse=True)
        texts = np.array([run.note(int(cause)) for cause in causes], dtype=object)
        values[entry.key] = np.broadcast_to(value, shape)
        notes[entry.key] = texts[np.broadcast_to(positions, shape)]

    def rows_where(truth: bool, steps: dict[str, int]) -> dict[str, NDArray[np.bool_]]:
        return {k: np.broadcast_to(run.is_known_to_be(truth, s), shape) for k, s in steps.items()}

    return Batch(
        values,
        notes,
        run.calibrated,
        rows_where(False, program.checks),
        rows_where(True, program.exclusions),
    )


def join_batches(batches: Sequence[Batch]) -> Batch:
    return Batch(
        _join([batch.values for batch in batches]),
        _join([batch.notes for batch in batches]),
        np.concatenate([batch.calibrated for batch in batches]),
        _join([batch.failed_checks for batch in batches]),
        _join([batch.exclusions for batch in batches]),
    )


def _join(parts: list[dict[str, NDArray[T]]]) -> dict[str, NDArray[T]]:
    return {key: np.concatenate([part[key] for part in parts]) for key in parts[0]}


def stack_readings(
    protocol: Protocol,
    readings: Sequence[Marks],
    spacings: Sequence[Spacing | None],
    answers: Sequence[Answers] = (),
) -> Stack:
    """Readings as NumPy arrays with one row each; `.inputs` suits `measure_arrays`."""
    inputs, invisible = {}, {}
    for entry in protocol.inputs:
        marks = [reading.get(entry.key) for reading in readings]
        inputs[entry.key] = _stack_marks(entry.kind, marks)
        invisible[entry.key] = np.array(
            [mark is not None and not mark["points"] for mark in marks], bool
        )
    given = {}
    for question in protocol.questions if answers else ():
        replies = [reply.get(question.key, math.nan) for reply in answers]
        if question.kind != "text":
            given[question.key] = np.array(
                [_as_number(reply, protocol.program.words) for reply in replies]
            )
    spacing = np.array([spacing or (math.nan, math.nan) for spacing in spacings], float)
    return Stack(inputs, spacing.reshape(-1, 2), invisible, given)


def _as_number(reply: str | float, words: Mapping[str, int]) -> float:
    return words.get(reply, math.nan) if isinstance(reply, str) else reply


def _stack_marks(kind: InputKind, marks: Sequence[Mark | None]) -> NDArray[np.float64]:
    if kind == "point":
        absent = [math.nan] * 2
        rows = [mark["points"][0] if mark and mark["points"] else absent for mark in marks]
        return np.array(rows, float).reshape(-1, 2)
    if kind == "circle":
        absent = [math.nan] * 3
        rows = [
            [*m["points"][0], m.get("radius", math.nan)] if m and m["points"] else absent
            for m in marks
        ]
        return np.array(rows, float).reshape(-1, 3)
    longest = max((len(mark["points"]) for mark in marks if mark), default=0)
    vertices = np.full((len(marks), max(longest, 2), 2), math.nan)
    for row, mark in zip(vertices, marks, strict=True):
        if mark and (points := mark["points"]):
            row[: len(points)] = points
            row[len(points) :] = points[-1]
    return vertices
