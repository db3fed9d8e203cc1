"""Training on separate cases: how close a reader comes to the reference reader."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from django.db import transaction

from annotate.cases.models import Case
from annotate.reading.models import Reading
from annotate.rounds import pool
from annotate.rounds.models import Assignment, Round
from annotate.studies import audit
from annotate.studies.models import Member
from morphometry.marks import Spacing
from morphometry.protocols import Protocol, evaluate, with_derived


@dataclass(frozen=True)
class Difference:
    """How far a reader is from the reference, in one point or one measurement."""

    label: str
    size: float | None
    """None where only one of the two could give it."""
    unit: str
    within: bool


@dataclass(frozen=True)
class CaseFeedback:
    own: Reading
    reference: Reading
    differences: list[Difference]

    @property
    def within(self) -> int:
        return sum(difference.within for difference in self.differences)


@dataclass(frozen=True)
class Feedback:
    cases: list[CaseFeedback]
    skipped: list[int]
    """For each case that only the reader skipped, how many differences it would have had."""

    @property
    def percent(self) -> float | None:
        """The share of differences within the tolerance; None if nothing could be compared.

        Those of a skipped case are outside it, or skipping the hard cases would be a way to pass.
        """
        compared = sum(len(case.differences) for case in self.cases) + sum(self.skipped)
        return 100 * sum(case.within for case in self.cases) / compared if compared else None


def feedback(round_: Round, reader: Member) -> Feedback | None:
    """None until the reader and the reference have both finished, as it shows the answers.

    A reader is judged by their first readings, since a revision could copy the reference.
    """
    reference = round_.reference
    if reference is None or not all(has_finished(round_, who) for who in (reader, reference)):
        return None
    readings = Reading.objects.filter(
        assignment__round=round_, assignment__case__exclusion_reason=""
    ).select_related("assignment__case")
    references = {
        r.assignment.case_id: r for r in readings.live().filter(assignment__reader=reference)
    }
    protocol = reader.study.protocol
    skipped = round_.assignments.filter(reader=reader, state=Assignment.State.SKIPPED)
    return Feedback(
        [
            CaseFeedback(own, theirs, list(_differences(round_, protocol, own, theirs)))
            for own in readings.filter(assignment__reader=reader, revision=1).order_by("pk")
            if (theirs := references.get(own.assignment.case_id))
        ],
        skipped=[
            len(list(_differences(round_, protocol, theirs, theirs)))
            for case_id in skipped.values_list("case", flat=True)
            if (theirs := references.get(case_id))
        ],
    )


def visible_results(
    round_: Round, member: Member
) -> list[tuple[Member, Feedback | None, bool, bool]]:
    """Each reader whom the member may see, their feedback, and if they passed and were admitted."""
    team = member.study.members.filter(pk__in=pool.team(round_)).order_by("name")
    readers = team if oversees(member, round_) else team.filter(pk=member.pk)
    admitted = set(round_.admitted.all())
    return [
        (reader, result := feedback(round_, reader), has_passed(round_, result), reader in admitted)
        for reader in readers
        if reader.pk != round_.reference_id
    ]


def oversees(member: Member, round_: Round) -> bool:
    """A manager who reads in the round sees the others' feedback only after finishing it."""
    reads = member.pk in pool.team(round_)
    return member.is_manager and (not reads or has_finished(round_, member))


def has_finished(round_: Round, reader: Member) -> bool:
    return bool(round_.closed_at) or not pool.owed(round_, reader).exists()


def holds_back(round_: Round, reader: Member) -> bool:
    """Whether the reader has yet to reach this round's pass mark."""
    if not round_.pass_percent or reader.pk == round_.reference_id:
        return False
    if round_.admitted.filter(pk=reader.pk).exists():
        return False
    if not has_passed(round_, feedback(round_, reader)):
        return True
    admit(round_=round_, reader=reader, actor=None)
    return False


def has_passed(round_: Round, result: Feedback | None) -> bool:
    percent = result.percent if result else None
    return percent is not None and percent >= (round_.pass_percent or 0)


@transaction.atomic
def admit(*, round_: Round, reader: Member, actor: Member | None) -> None:
    """Let a reader go on to the study's own cases: by their score, or by a manager's word."""
    reader.study.require_unlocked()
    round_.admitted.add(reader)
    action = "concordance.waived" if actor else "concordance.passed"
    audit.record(reader.study, actor, action, round=round_.pk, member=reader.pk)


def _differences(
    round_: Round, protocol: Protocol, own: Reading, reference: Reading
) -> Iterator[Difference]:
    case, tolerance = own.assignment.case, round_.tolerance or 0
    compare = _measurement_gap if round_.criterion else _point_gaps
    for label, size, unit in compare(round_, protocol, case, own, reference):
        yield Difference(label, size, unit, within=size is not None and abs(size) <= tolerance)


Gap = tuple[str, float | None, str]


def _measurement_gap(
    round_: Round, protocol: Protocol, case: Case, *readings: Reading
) -> Iterator[Gap]:
    values = [
        value
        for reading in readings
        for value in evaluate(protocol, reading.marks, case.spacing_mm, reading.answers)["values"]
        if value["key"] == round_.criterion
    ]
    match [value["value"] for value in values]:
        case [float(own), float(reference)]:
            yield values[0]["label"], own - reference, values[0]["unit"]
        case [None, float()]:
            yield values[0]["label"], None, values[0]["unit"]


def _point_gaps(round_: Round, protocol: Protocol, case: Case, *readings: Reading) -> Iterator[Gap]:
    scale, unit = (case.spacing_mm, "mm") if case.spacing_mm else (Spacing(1, 1), "px")
    marks = [with_derived(protocol, reading.marks) for reading in readings]
    for entry in round_.asked_inputs(protocol):
        if entry.kind not in ("point", "circle"):
            continue
        match [placed[entry.key]["points"] if entry.key in placed else None for placed in marks]:
            case [[[x, y]], [[to_x, to_y]]]:
                yield entry.label, math.hypot((x - to_x) * scale.x, (y - to_y) * scale.y), unit
            case [[], [_]] | [[_], []]:
                yield entry.label, None, unit
