"""What follows from a case's readings: their values, and the case's references.

The site's stored measurements and its report both come from here, so they cannot differ.
"""

import math
import statistics
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from morphometry.agreement.consensus import (
    CaseReadings,
    ConsensusMarks,
    adjudicated,
    consensus_of_many,
    plain_marks,
)
from morphometry.formats.records import Value
from morphometry.marks import Answers, Marks, Spacing
from morphometry.protocols import Batch, Measurement, Protocol, evaluate_batch, with_derived

T = TypeVar("T")
Role = Literal["blind", "assisted", "adjudicated", "concordance", "model"]
Basis = Literal["adjudicated", "blind", "assisted"]
MODES: tuple[Literal["blind"], Literal["assisted"]] = ("blind", "assisted")


@dataclass(frozen=True, slots=True)
class Observation:
    """A reading, or a model's marks, for one case."""

    source: str
    role: Role
    marks: Marks
    answers: Answers = field(default_factory=dict)
    given: Mapping[str, Value] = field(default_factory=dict)
    """Measurements that came without points."""
    round: int = 1
    seconds: float | None = None
    suggestion: Marks | None = None
    """What an assisted reader was shown, or what a randomised blind reader would have been."""
    randomised: bool = False
    flagged: bool | None = None
    """Whether a model asked for a careful look; None where it had no way to."""


@dataclass(frozen=True, slots=True)
class ObservedCase:
    spacing: Spacing | None
    observations: Sequence[Observation]
    """Oldest first."""


class Reference(NamedTuple):
    """A consensus, and the same as something to measure."""

    marks: ConsensusMarks
    observation: Observation


class Results(NamedTuple):
    """One observation's measurements, by key. Only undefined ones have a note."""

    values: dict[str, float | str | None]
    units: dict[str, str]
    notes: dict[str, str]


@dataclass(frozen=True)
class Measured:
    """Many observations' measurements, as arrays."""

    protocol: Protocol
    batch: Batch
    calibrated: dict[str, NDArray[np.bool_]]
    """By key, because a value that came without points brings its own unit."""

    def results(self) -> list[Results]:
        rows = [Results({}, {}, {}) for _ in self.batch.calibrated]
        for entry in self.protocol.measurements:
            key, units = entry.key, [entry.unit_for(calibrated=known) for known in (False, True)]
            columns = (self.batch.values[key], self.calibrated[key], self.batch.notes[key])
            for row, number, known, note in zip(rows, *(c.tolist() for c in columns), strict=True):
                row.units[key] = units[known]
                if math.isnan(number):
                    row.values[key], row.notes[key] = None, note
                else:
                    row.values[key] = entry.decode(number)
        return rows


def measure(
    protocol: Protocol, observations: Sequence[Observation], spacings: Sequence[Spacing | None]
) -> Measured:
    """Evaluate the protocol. A given value stands wherever the marks define none."""
    batch = evaluate_batch(
        protocol, [o.marks for o in observations], spacings, [o.answers for o in observations]
    )
    calibrated = {key: batch.calibrated.copy() for key in batch.values}
    for row, observation in enumerate(observations):
        for key, (value, unit, note) in observation.given.items():
            if key in batch.values and math.isnan(batch.values[key][row]):
                number = _encode(protocol.measurements_by_key[key], value)
                batch.values[key][row] = number
                batch.notes[key][row] = (note or "No value was given") if math.isnan(number) else ""
                calibrated[key][row] = not unit.startswith("px")
    return Measured(protocol, batch, calibrated)


def completed(protocol: Protocol, case: ObservedCase) -> ObservedCase:
    """The case with the points that its outlines give, so that they join those placed by hand."""
    if not any(entry.derive for entry in protocol.inputs):
        return case
    whole = [replace(o, marks=with_derived(protocol, o.marks)) for o in case.observations]
    return ObservedCase(case.spacing, whole)


def references(protocol: Protocol, cases: Sequence[ObservedCase]) -> list[dict[Basis, Reference]]:
    """Each case's consensuses, the one that exports and training prefer first."""
    panels = [
        (index, mode, panel)
        for index, case in enumerate(cases)
        for mode in MODES
        if (panel := [o for o in case.observations if o.role == mode])
    ]
    agreed = consensus_of_many(
        [
            CaseReadings(_grouped((o.source, o.marks) for o in panel), cases[index].spacing)
            for index, _, panel in panels
        ],
        {entry.key: entry.kind for entry in protocol.inputs},
    )
    found: list[dict[Basis, Reference]] = [{} for _ in cases]
    for (index, mode, panel), marks in zip(panels, agreed, strict=True):
        given = _agreed_values(protocol, panel)
        observation = Observation("", mode, plain_marks(marks), _agreed_answers(panel), given)
        found[index][mode] = Reference(marks, observation)
    for index, case in enumerate(cases):
        if rulings := [o for o in case.observations if o.role == "adjudicated"]:
            under = next(iter(found[index].values()), None)
            found[index] = {"adjudicated": _overruled(under, rulings[-1]), **found[index]}
    return found


def _overruled(under: Reference | None, ruling: Observation) -> Reference:
    marks = adjudicated(ruling.marks, adjudicator=ruling.source, over=under.marks if under else {})
    base = under.observation if under else ruling
    answers, given = base.answers | ruling.answers, {**base.given, **ruling.given}
    return Reference(marks, Observation("", "adjudicated", plain_marks(marks), answers, given))


def _encode(entry: Measurement, value: float | str | None) -> float:
    if isinstance(value, str):
        names = [str(name) for name in entry.classes]
        return names.index(value) if value in names else math.nan
    return math.nan if value is None else value


def _grouped(pairs: Iterable[tuple[str, T]]) -> dict[str, list[T]]:
    groups: dict[str, list[T]] = defaultdict(list)
    for key, item in pairs:
        groups[key].append(item)
    return groups


def _agreed_answers(panel: Sequence[Observation]) -> Answers:
    """The median number, or the commonest choice, of each reader's latest answers."""
    latest = {o.source: o.answers for o in panel}
    replies = _grouped(item for answers in latest.values() for item in answers.items())
    return {
        key: statistics.median(numbers)
        if (numbers := [reply for reply in given if not isinstance(reply, str)])
        else min(statistics.multimode(given))
        for key, given in replies.items()
    }


def _agreed_values(protocol: Protocol, panel: Sequence[Observation]) -> dict[str, Value]:
    """For values without points: the median over readers, which for a class is a class."""
    agreed = {}
    for key in {key for o in panel for key in o.given} & protocol.measurements_by_key.keys():
        entry = protocol.measurements_by_key[key]
        given = [
            (o.source, number, o.given[key].unit.startswith("px"))
            for o in panel
            if key in o.given and not math.isnan(number := _encode(entry, o.given[key].value))
        ]
        if not given:
            continue
        in_pixels = all(pixels for *_, pixels in given)
        repeats = _grouped((who, n) for who, n, pixels in given if pixels == in_pixels).values()
        if entry.classes:
            middle = statistics.median_low(map(statistics.median_low, repeats))
        else:
            middle = statistics.median(map(statistics.fmean, repeats))
        agreed[key] = Value(entry.decode(middle), entry.unit_for(calibrated=not in_pixels))
    return agreed
