"""Settling the cases on which readers disagree, without knowing who placed what."""

from collections.abc import Collection
from operator import itemgetter
from typing import TypedDict
from uuid import UUID

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet

from annotate.analysis.models import Consensus
from annotate.cases.models import Case
from annotate.reading.models import Reading
from annotate.rounds import draws, seats
from annotate.rounds.models import Assignment, Mode, Round
from annotate.studies.blinding import is_hidden, not_hidden, note_results_seen
from annotate.studies.models import Member, Study
from morphometry.errors import InputError
from morphometry.marks import Marks
from morphometry.protocols import Protocol

State = Assignment.State
LARGE_STUDY = 10_000


class LabelledMarks(TypedDict):
    label: str
    marks: Marks


def disputed(study: Study) -> QuerySet[Consensus]:
    """The consensus of the cases that wait for an adjudicator, worst disagreement first.

    Leave out a member's hidden cases before showing it to them.
    """
    settled = _adjudications(study).filter(case=OuterRef("case"), state=State.SUBMITTED)
    cases = study.cases.included().readable().filter(burned_in=False)
    # For a large study, the database should walk the index of disagreements and stop early. For a
    # small one, that would mostly be a walk through other studies.
    is_large = study.cases.all()[LARGE_STUDY:].exists()
    own = Exists(cases.filter(pk=OuterRef("case"))) if is_large else Q(case__in=cases)
    consensuses = Consensus.objects.filter(
        own, ~Exists(settled), preferred=True, disagreement__gt=0
    )
    return consensuses.exclude(basis=Consensus.Basis.ADJUDICATED).order_by("-disagreement")


def worst_input(agreed: Consensus, protocol: Protocol) -> tuple[str, float] | None:
    """The label of the input with the widest spread, and that spread: mm, or px with no scale."""
    spreads = [
        (entry.label, spread)
        for entry in protocol.inputs
        if (spread := agreed.provenance.get(entry.key, {}).get("spread"))
    ]
    return max(spreads, key=itemgetter(1), default=None)


def next_adjudication(*, adjudicator: Member, besides: Collection[UUID] = ()) -> Assignment | None:
    """The worst case that nobody else is settling and that this adjudicator has not skipped."""
    if not adjudicator.is_adjudicator or adjudicator.study.locked_at:
        return None
    turns = _adjudications(adjudicator.study).filter(case=OuterRef("case"))
    in_hand = turns.filter(state=State.OPEN).exclude(seats.abandoned())
    waiting = disputed(adjudicator.study).filter(
        not_hidden(adjudicator),
        ~Exists(in_hand.exclude(reader=adjudicator)),
        ~Exists(turns.filter(reader=adjudicator, state=State.SKIPPED)),
        ~Exists(turns.filter(token__in=besides)),
    )
    worst = waiting.select_related("case").first()
    return start_adjudication(adjudicator=adjudicator, case=worst.case) if worst else None


@transaction.atomic
def start_adjudication(*, adjudicator: Member, case: Case) -> Assignment:
    """The adjudicator's assignment for a case. What they submit for it overrides the readers."""
    study = adjudicator.study
    study.require_unlocked()
    if not adjudicator.is_adjudicator or case.study_id != study.pk:
        raise InputError("This needs the role of adjudicator in the case's study.")
    if is_hidden(adjudicator, case):
        raise InputError("You may still get this case to read blind, so it has to wait.")
    if case.burned_in:
        raise InputError("This film waits until a manager has checked it for identifying text.")
    if not case.width or not Reading.objects.counted(study).filter(assignment__case=case).exists():
        raise InputError("Only an included film that has been read can be adjudicated.")
    note_results_seen(adjudicator, case)
    round_, _ = study.rounds.get_or_create(purpose=Round.Purpose.ADJUDICATION, number=1)
    assignment, _ = round_.assignments.get_or_create(
        reader=adjudicator, case=case, defaults={"mode": Mode.BLIND}
    )
    if assignment.state == State.RELEASED:
        assignment.state = State.OPEN
        assignment.save(update_fields=["state"])
    return assignment


def anonymous_readings(assignment: Assignment) -> list[LabelledMarks]:
    """The readings to settle. Their order is drawn for each case, so a label names nobody."""
    if is_hidden(assignment.reader, assignment.case):
        return []
    readings = Reading.objects.counted(assignment.reader.study).filter(
        assignment__case=assignment.case_id
    )
    shuffled = sorted(readings, key=lambda r: draws.draw(r.pk, assignment.round, "labels"))
    return [
        LabelledMarks(label=f"Reading {number}", marks=reading.marks)
        for number, reading in enumerate(shuffled, start=1)
    ]


def inputs_to_settle(assignment: Assignment) -> list[str]:
    """What the case's readers placed: an adjudicator is not asked for anything more."""
    study = assignment.reader.study
    readings = Reading.objects.counted(study).filter(assignment__case=assignment.case_id)
    placed = {key for marks in readings.values_list("marks", flat=True) for key in marks}
    keys = [entry.key for entry in study.protocol.inputs]
    return [key for key in keys if key in placed] or keys


def starting_marks(assignment: Assignment) -> Marks:
    """The consensus, for the adjudicator to confirm or correct."""
    if is_hidden(assignment.reader, assignment.case):
        return {}
    preferred = Consensus.objects.filter(case=assignment.case_id, preferred=True)
    return preferred.values_list("marks", flat=True).first() or {}


def _adjudications(study: Study) -> QuerySet[Assignment]:
    rounds = study.rounds.filter(purpose=Round.Purpose.ADJUDICATION)
    return Assignment.objects.filter(round__in=rounds)
