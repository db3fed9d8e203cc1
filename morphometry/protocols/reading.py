"""Everything that follows from one reading, as plain JSON."""

from typing import Literal, NotRequired

import numpy as np
from typing_extensions import TypedDict

from morphometry.marks import Answers, Marks, Spacing
from morphometry.protocols.batch import stack_readings
from morphometry.protocols.evaluator import Run
from morphometry.protocols.program import Figure
from morphometry.protocols.protocol import Protocol
from morphometry.protocols.schema import Measurement


class Value(TypedDict):
    key: str
    label: str
    value: float | str | None
    unit: str
    text: str
    """The value as people read it, such as `26.6°`; empty if undefined."""
    note: str
    """Why it is undefined."""
    flags: list[str]
    """The thresholds that it passes."""


class Drawing(TypedDict):
    """A construction, in image pixels: one point, a line's two ends or a circle's centre."""

    key: str
    label: str
    kind: Literal["point", "line", "circle"]
    points: list[list[float]]
    radius: NotRequired[float]
    radius_y: NotRequired[float]
    """Differs from `radius`, which is along x, where pixels are not square."""


class FailedCheck(TypedDict):
    key: str
    message: str
    reveals_value: bool


class Excluded(TypedDict):
    key: str
    label: str


class Evaluation(TypedDict):
    values: list[Value]
    constructions: list[Drawing]
    warnings: list[FailedCheck]
    exclusions: list[Excluded]
    derived: Marks
    """Where the outlines put each derived point, whether or not the reader has placed it."""


def evaluate(
    protocol: Protocol,
    marks: Marks,
    spacing: Spacing | None = None,
    answers: Answers | None = None,
    *,
    blind: bool = False,
) -> Evaluation:
    """Measure valid marks, complete or not. `blind` leaves out all that tells of a value."""
    program = protocol.program
    readings = stack_readings(protocol, [marks], [spacing], [answers or {}])
    run = Run(protocol, readings, range(len(program.steps)))
    return Evaluation(
        values=[] if blind else [_value(run, entry) for entry in protocol.measurements],
        constructions=[
            _drawing(run, figure)
            for figure in program.figures
            if not (blind and figure.reveals_value) and not run.results[figure.step].cause
        ],
        warnings=_failed(protocol, run, blind),
        exclusions=[
            Excluded(key=entry.key, label=entry.label)
            for entry in protocol.exclusions
            if entry.when and not blind and run.is_known_to_be(True, program.exclusions[entry.key])
        ],
        derived=_derived(run, _derivations(protocol)),
    )


def failed_checks(
    protocol: Protocol,
    marks: Marks,
    spacing: Spacing | None = None,
    answers: Answers | None = None,
    *,
    blind: bool = False,
) -> list[FailedCheck]:
    """The `warnings` of `evaluate`, without working out the rest."""
    readings = stack_readings(protocol, [marks], [spacing], [answers or {}])
    shown = (check.key for check in protocol.checks if not (blind and check.reveals_value))
    run = Run(protocol, readings, [protocol.program.checks[key] for key in shown])
    return _failed(protocol, run, blind)


def with_derived(protocol: Protocol, marks: Marks) -> Marks:
    """`marks`, and the points that they lack and that their outlines give."""
    steps = {key: step for key, step in _derivations(protocol).items() if key not in marks}
    if not steps:
        return marks
    run = Run(protocol, stack_readings(protocol, [marks], [None]), steps.values())
    return marks | _derived(run, steps)


def _failed(protocol: Protocol, run: Run, blind: bool) -> list[FailedCheck]:
    return [
        FailedCheck(key=check.key, message=check.message, reveals_value=check.reveals_value)
        for check in protocol.checks
        if not (blind and check.reveals_value)
        and run.is_known_to_be(False, protocol.program.checks[check.key])
    ]


def _derivations(protocol: Protocol) -> dict[str, int]:
    program = protocol.program
    return {
        i.key: program.steps[program.named[i.key]].arguments[0] for i in protocol.inputs if i.derive
    }


def _derived(run: Run, steps: dict[str, int]) -> Marks:
    results = {key: run.results[step] for key, step in steps.items()}
    return {
        key: {"points": (r.value / run.scale).tolist()} for key, r in results.items() if not r.cause
    }


def _value(run: Run, measurement: Measurement) -> Value:
    number, cause = (array.item() for array in run.measured(measurement))
    unit = measurement.unit_for(calibrated=run.calibrated.item())
    value = None if cause else measurement.decode(number)
    comparable = isinstance(value, float) and unit == measurement.unit
    return Value(
        key=measurement.key,
        label=measurement.label,
        value=value,
        unit=unit,
        text="" if value is None else measurement.format(value, unit),
        note=run.note(cause),
        flags=[
            threshold.label or f"{threshold.side} {measurement.format(threshold.limit, unit)}"
            for threshold in measurement.thresholds
            if comparable and threshold.is_passed_by(number)
        ],
    )


def _drawing(run: Run, figure: Figure) -> Drawing:
    value, scale = run.results[figure.step].value[0], run.scale[0]
    drawing = Drawing(key=figure.key, label=figure.label, kind="point", points=[])
    match run.program.steps[figure.step].type.kind:
        case "point":
            points = value[None]
        case "circle":
            points = value[None, :2]
            drawing["kind"] = "circle"
            drawing["radius"], drawing["radius_y"] = (value[2] / scale).tolist()
        case _:
            points = value + np.outer([-figure.extend, figure.extend], value[1] - value[0])
            drawing["kind"] = "line"
    drawing["points"] = (points / scale).tolist()
    return drawing
