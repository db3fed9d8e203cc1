"""All that is known about one case, side by side."""

from dataclasses import dataclass
from typing import Any

from annotate.analysis.models import Measurements, Results
from annotate.cases.models import Case
from annotate.learning.models import ModelVersion, Suggestion
from annotate.reading.models import Reading
from annotate.rounds.models import Round
from morphometry.marks import Marks
from morphometry.protocols import Protocol, evaluate
from morphometry.protocols.reading import Evaluation


@dataclass(frozen=True)
class Source:
    """A reading, a consensus or a model's suggestion."""

    label: str
    detail: str
    marks: Marks
    values: dict[str, str]
    """As people read them, by measurement; undefined ones are left out."""
    evaluation: Evaluation
    answers: list[tuple[str, str | float]]
    """Each after its question's label."""
    reading: Reading | None


def sources_of(case: Case, protocol: Protocol) -> list[Source]:
    def source(
        label: str, detail: str, marks: Marks, stored: dict[str, str], reading: Reading | None
    ) -> Source:
        given = reading.answers if reading else {}
        evaluation = evaluate(protocol, marks, case.spacing_mm, given)
        answers = [(q.label, given[q.key]) for q in protocol.questions if q.key in given]
        values = {value["key"]: value["text"] for value in evaluation["values"] if value["text"]}
        return Source(label, detail, marks, values | stored, evaluation, answers, reading)

    readings = (
        Reading.objects.live()
        .filter(assignment__case=case)
        .select_related("assignment__reader", "assignment__round")
        .order_by("-assignment__round__purpose", "assignment__round", "assignment__reader__name")
    )
    measured = Measurements.objects.in_bulk([reading.pk for reading in readings])
    sources = [
        source(
            r.assignment.reader.name, _turn(r), r.marks, _stored(protocol, measured.get(r.pk)), r
        )
        for r in readings
    ]
    if len(sources) > 1:
        sources += [
            source("Consensus", agreed.basis, agreed.marks, _stored(protocol, agreed), None)
            for agreed in case.consensuses.order_by("-preferred", "basis")
        ]
    suggestions = Suggestion.objects.published().filter(case=case).select_related("model_version")
    return sources + [
        source(s.model_version.name, "model, unreviewed", s.marks, _given(protocol, s.values), None)
        for s in suggestions.filter(model_version__withdrawn_at=None).order_by("model_version")
        if s.model_version.is_current or s.model_version.kind == ModelVersion.Kind.OUTSIDE
    ]


def _turn(reading: Reading) -> str:
    round_ = reading.assignment.round
    if round_.purpose == Round.Purpose.READING:
        return f"round {round_.number}, {reading.assignment.mode}"
    return round_.purpose


def _stored(protocol: Protocol, results: Results | None) -> dict[str, str]:
    """The values that the report uses, which include those imported without points."""
    values = results.values.items() if results else ()
    return _given(protocol, {key: [value, results and results.units[key]] for key, value in values})


def _given(protocol: Protocol, values: dict[str, list[Any]]) -> dict[str, str]:
    return {
        key: protocol.measurements_by_key[key].format(value, unit)
        for key, (value, unit, *_) in values.items()
        if value is not None and key in protocol.measurements_by_key
    }
