"""How far a reading's measurements can be trusted, given that no landmark is exact.

An input moves as a whole: a line, an outline or a circle shifts without changing its shape.
"""

import math
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from typing_extensions import TypedDict

from morphometry.marks import Answers, Marks, Spacing
from morphometry.protocols.batch import evaluate_stack, join_batches, rows_at_once, stack_readings
from morphometry.protocols.protocol import Protocol
from morphometry.protocols.reading import with_derived
from morphometry.protocols.schema import Measurement

DRAWS = 2048
MAX_VERTICES = 2000
"""Beyond this many, in the marks that are measured on, the draws would keep a page waiting."""
_STEP = 1e-4
_RADIAL_MEAN = math.sqrt(math.pi / 2)
"""The mean distance from the centre of a round normal distribution, in standard deviations."""

Floats = NDArray[np.float64]


class Chance(TypedDict):
    value: float | str
    chance: float


class Sensitivity(TypedDict):
    per_landmark: dict[str, float]
    """For a number: its change per millimetre (pixel, with no scale) in the worst direction."""
    interval: list[float] | None
    """For a number: where 95% of its values lie under the landmarks' errors."""
    classes: list[Chance]
    """For a class: the chance of each one that occurs, in the order of its scale."""
    undefined: float
    """The chance that there is no value at all, as when a cortex only just reaches its level."""


def sensitivity(
    protocol: Protocol,
    marks: Marks,
    spacing: Spacing | None = None,
    answers: Answers | None = None,
    *,
    assumed_error: float,
) -> dict[str, Sensitivity]:
    """By key, for each measurement that is defined. The same reading gives the same result.

    A mark's expected error is its own `uncertainty`, or else `assumed_error`, in millimetres
    (pixels, with no scale). Errors are taken to be normal, round and independent.
    """
    named = protocol.program.named
    used = protocol.program.needed_for(
        (named[m.key] for m in protocol.measurements), deriving=False
    )
    marks = {key: mark for key, mark in with_derived(protocol, marks).items() if named[key] in used}
    if sum(len(mark["points"]) for mark in marks.values()) > MAX_VERTICES:
        return {}
    placed = [key for key, mark in marks.items() if mark["points"]]
    pixel = math.sqrt(spacing[0] * spacing[1]) if spacing else 1
    errors = np.array(
        [marks[key].get("uncertainty", assumed_error / pixel) * pixel for key in placed]
    )

    directions = np.eye(2 * len(placed)).reshape(2 * len(placed), len(placed), 2)
    noise = np.random.default_rng(0).normal(size=(DRAWS, len(placed), 2))
    parts = [
        np.zeros((1, len(placed), 2)),
        _STEP * directions,
        -_STEP * directions,
        noise * errors[:, None] / _RADIAL_MEAN,
    ]
    values = _measure_shifted(
        protocol, marks, spacing, answers or {}, placed, np.concatenate(parts)
    )

    results = {}
    for entry in protocol.measurements:
        centre, ahead, behind, drawn = np.split(
            values[entry.key], np.cumsum([len(p) for p in parts[:-1]])
        )
        if np.isnan(centre[0]):
            continue
        results[entry.key] = result = _spread(entry, drawn)
        if entry.kind == "number":
            # The gentler side is the true slope where a step happens to cross a class's border.
            slopes = np.fmin(abs(ahead - centre), abs(behind - centre)) / _STEP
            rates = np.linalg.norm(slopes.reshape(-1, 2), axis=1).tolist()
            result["per_landmark"] = {
                key: rate for key, rate in zip(placed, rates, strict=True) if rate > 1e-6
            }
    return results


def _measure_shifted(
    protocol: Protocol,
    marks: Marks,
    spacing: Spacing | None,
    answers: Answers,
    keys: list[str],
    shifts: Floats,
) -> dict[str, Floats]:
    """The measurements under each of `shifts`, which is `(rows, keys, 2)` in millimetres."""
    reading = stack_readings(protocol, [marks], [spacing], [answers])
    size = rows_at_once(protocol)
    batches = []
    for part in np.split(shifts / (spacing or (1, 1)), range(size, len(shifts), size)):
        inputs = dict(reading.inputs)
        for key, shift in zip(keys, part.swapaxes(0, 1), strict=True):
            inputs[key] = np.repeat(inputs[key], len(part), axis=0)
            inputs[key][..., :2] += shift[:, None] if inputs[key].ndim == 3 else shift
        scales = np.repeat(reading.spacing, len(part), axis=0)
        batches.append(evaluate_stack(protocol, replace(reading, inputs=inputs, spacing=scales)))
    return join_batches(batches).values


def _spread(measurement: Measurement, drawn: Floats) -> Sensitivity:
    defined = drawn[~np.isnan(drawn)]
    result = Sensitivity(
        per_landmark={}, interval=None, classes=[], undefined=1 - len(defined) / DRAWS
    )
    if measurement.kind == "class":
        classes, counts = np.unique(defined, return_counts=True)
        result["classes"] = [
            Chance(value=measurement.decode(number), chance=count / DRAWS)
            for number, count in zip(classes.tolist(), counts.tolist(), strict=True)
        ]
    elif len(defined):
        result["interval"] = np.quantile(defined, [0.025, 0.975]).tolist()
    return result
