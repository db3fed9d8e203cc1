"""Measuring one film that belongs to no study."""

from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, JsonValue

from annotate.cases.calibration import check_spacing, spacing_from_mark
from annotate.cases.models import Case
from annotate.protocols.forms import ParametersForm
from morphometry.errors import InputError
from morphometry.marks import Answers, Mark, Marks, Spacing
from morphometry.protocols import (
    Evaluation,
    Protocol,
    evaluate,
    load_protocol,
    validate_answers,
    validate_marks,
)
from morphometry.protocols.reading import Value
from morphometry.protocols.sensitivity import Sensitivity, sensitivity

Size = Annotated[float, Field(ge=0, le=1e6)]
_WORTH_TELLING = 0.005
"""Smaller chances round to 0%."""


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, defer_build=True)


class Scale(Body):
    method: Literal["file", "ruler", "ball", "typed"] = "file"
    millimetres: Size | None = None
    """The ruler's length, the ball's diameter or a pixel's width."""
    points: list[tuple[Size, Size]] = []
    radius: Size = 0


class Sheet(Body):
    """All that a user has entered about a film."""

    source: str
    parameters: dict[str, str] = {}
    """As typed."""
    marks: JsonValue
    answers: JsonValue = None
    scale: Scale = Field(default_factory=Scale)
    error_mm: Size = 0.5
    error_px: Size = 3
    """The assumed error of a mark, with a scale and without."""
    dragging: bool = False
    """Leaves out the sensitivity, which takes longer than a frame."""
    confirmed: bool = False


class Row(Value):
    spread: str
    """The interval, or the chances of other classes, in words."""
    rates: list[tuple[str, str]]
    """Each landmark's label and the change that it causes, largest first."""


@dataclass(frozen=True)
class Measured:
    protocol: Protocol
    marks: Marks
    answers: Answers
    spacing: Spacing | None
    scale_source: str
    assumed_error: str
    evaluation: Evaluation
    rows: list[Row]


def measure_film(case: Case, sheet: Sheet, protocol: Protocol | None = None) -> Measured:
    """`protocol` stands in for the sheet's source and parameters."""
    protocol = protocol or _with_parameters(load_protocol(sheet.source), sheet.parameters)
    marks = validate_marks(protocol, sheet.marks, width=case.width, height=case.height)
    answers = validate_answers(protocol, sheet.answers or {})
    spacing, source = _scale(case, sheet.scale)
    error, unit = (sheet.error_mm, "mm") if spacing else (sheet.error_px, "px")
    evaluation = evaluate(protocol, marks, spacing, answers)
    spreads = (
        {}
        if sheet.dragging
        else sensitivity(protocol, marks, spacing, answers, assumed_error=error)
    )
    rows = [
        _row(protocol, value, spreads.get(value["key"]), unit) for value in evaluation["values"]
    ]
    return Measured(
        protocol, marks, answers, spacing, source, f"{error:g} {unit}", evaluation, rows
    )


def _with_parameters(protocol: Protocol, typed: dict[str, str]) -> Protocol:
    if not typed:
        return protocol
    form = ParametersForm(protocol, typed)
    for key, errors in form.errors.items():
        raise InputError(f"{form.fields[key].label}: {errors[0]}")
    return load_protocol(protocol.source, form.cleaned_data)


def _scale(case: Case, scale: Scale) -> tuple[Spacing | None, str]:
    """A calibration that has been chosen but not finished gives no scale, never the file's."""
    length, points = scale.millimetres, [list(point) for point in scale.points]
    match scale.method, length, points:
        case "file", _, _:
            return case.spacing_mm, case.get_spacing_source_display()
        case "typed", float(width), _ if width:
            x, y = case.spacing_mm or (1, 1)
            return check_spacing(Spacing(width, width * y / x)), "typed by hand"
        case "ruler", float(length), [_, _] if length:
            return spacing_from_mark(case, Mark(points=points), length), f"a {length:g} mm ruler"
        case "ball", float(length), [_] if length:
            ball = Mark(points=points, radius=scale.radius)
            return spacing_from_mark(case, ball, length), f"a {length:g} mm marker ball"
    return None, "no scale"


def _row(protocol: Protocol, value: Value, found: Sensitivity | None, length_unit: str) -> Row:
    if found is None:
        return Row(**value, spread="", rates=[])
    measurement, unit = protocol.measurements_by_key[value["key"]], value["unit"]
    parts = [
        f"{other['chance']:.0%} chance of {measurement.format(other['value'], unit)}"
        for other in found["classes"]
        if other["value"] != value["value"] and other["chance"] > _WORTH_TELLING
    ]
    if found["classes"] and not parts:
        parts.append("under 1% chance of another")
    if found["interval"]:
        parts.append(
            "95%: " + " to ".join(measurement.format(end, unit) for end in found["interval"])
        )
    if found["undefined"] > _WORTH_TELLING:
        parts.append(f"{found['undefined']:.0%} chance of no value")
    finer = measurement.model_copy(update={"decimals": measurement.decimals + 1})
    rates = [
        (protocol.inputs_by_key[key].label, f"{finer.format(rate, unit)} per {length_unit}")
        for key, rate in sorted(found["per_landmark"].items(), key=lambda item: -item[1])
    ]
    return Row(**value, spread="; ".join(parts), rates=rates)
