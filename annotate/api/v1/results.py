"""Readings, their measurements and the consensus. Cases go by their ids, never by name."""

from collections.abc import Mapping
from functools import partial

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.shortcuts import get_object_or_404
from rest_framework import serializers as s

from annotate.analysis.derive import bring_up_to_date
from annotate.analysis.models import Consensus
from annotate.api.errors import BlindedError
from annotate.api.pagination import LARGEST_SIZE, USUAL_SIZE, Paging, Sifted, ids_after
from annotate.api.routing import STUDY, Routes
from annotate.api.shapes import (
    AnswersField,
    Film,
    Id,
    MarksField,
    Number,
    ObjectField,
    Shape,
    json_of,
)
from annotate.api.v1.cases import CASE, case_or_404
from annotate.cases import films
from annotate.protocols.versions import history
from annotate.reading.models import Reading
from annotate.rounds import adjudication, turns
from annotate.rounds.models import Assignment, Mode, Round
from annotate.rounds.review import sources_of
from annotate.studies.blinding import is_hidden, not_hidden, note_results_seen
from annotate.studies.models import Member, Role, Study

routes = Routes("Results")

SEE_RESULTS = Role.MANAGER, Role.ANALYST
NEARBY = 20_000


class Values(Shape):
    """Each by its measurement's key."""

    values = json_of(dict[str, float | str | None], help_text="Null where undefined.")
    units = json_of(dict[str, str])
    notes = json_of(dict[str, str], help_text="Why a value is undefined.")


class StoredReading(Shape):
    id = s.IntegerField()
    case = s.IntegerField(source="assignment.case_id")
    member = s.IntegerField(source="assignment.reader_id")
    reader = s.CharField(source="assignment.reader.name")
    round = s.IntegerField(source="assignment.round_id")
    round_number = s.IntegerField(source="assignment.round.number")
    mode = s.ChoiceField(Mode.values, source="assignment.mode")
    revision = s.IntegerField()
    marks = MarksField()
    answers = AnswersField()
    comment = s.CharField()
    seconds = Number(allow_null=True)
    measurements = Values(allow_null=True, help_text="Null while they are being computed.")
    created_at = s.DateTimeField()


class ReadingFilter(Paging):
    case = Id(required=False)
    reader = Id(required=False, help_text="A member.")
    round = Id(required=False)
    mode = s.ChoiceField(Mode.values, required=False)
    purpose = s.ChoiceField(Round.Purpose.values, default=Round.Purpose.READING.value)


class Agreed(Values):
    case = s.IntegerField(source="case_id")
    basis = s.ChoiceField(Consensus.Basis.values)
    marks = MarksField()
    provenance = ObjectField(help_text="Each mark's method, readers and spread.")
    disagreement = Number(allow_null=True, help_text="In percent of the film's diagonal.")


class BasisFilter(Paging):
    basis = s.ChoiceField(
        Consensus.Basis.values, required=False, help_text="By default, the one that exports take."
    )


class Compared(Shape):
    """A reading, a consensus or a suggestion."""

    name = s.CharField(source="label")
    detail = s.CharField()
    reading = s.IntegerField(source="reading.pk", allow_null=True)
    marks = MarksField()
    values = json_of(dict[str, str], help_text="As people read them.")


class Review(Shape):
    film = Film(allow_null=True)
    sources = Compared(many=True)


class Note(Shape):
    note = s.CharField(help_text="What the reader should look at again.")


class Worst(Shape):
    limit = s.IntegerField(min_value=1, max_value=LARGEST_SIZE, default=USUAL_SIZE)


class Dispute(Shape):
    case = s.IntegerField(source="case_id")
    disagreement = Number(help_text="The widest spread, in percent of the film's diagonal.")


class Disputes(Shape):
    results = Dispute(many=True)


@routes.get(
    f"{STUDY}readings/", *SEE_RESULTS, query=ReadingFilter, reply=StoredReading, results=True
)
def list_readings(member: Member, *, purpose: str, **filters: int | str) -> Sifted:
    """The latest revisions, with their measurements, oldest first. Excluded cases are left out.

    Blind and assisted readings must never be pooled in a statistic: see each one's `mode`.
    """
    study = member.study
    bring_up_to_date(study)
    note_results_seen(member)
    rounds = [round_.pk for round_ in study.rounds.filter(purpose=purpose)]
    wanted = {"round__in": rounds, **filters}
    shown = Assignment.objects.filter(not_hidden(member), case__exclusion_reason="", **wanted)
    readings = Reading.objects.live().filter(Exists(shown.filter(pk=OuterRef("assignment"))))
    readings = readings.select_related("assignment", "measurements")
    readings = readings.prefetch_related("assignment__reader", "assignment__round")
    return Sifted(readings, partial(_reading_ids, study, wanted))


def _reading_ids(study: Study, wanted: Mapping[str, object], after: int, count: int) -> list[int]:
    """A common kind of reading is soon found by going on from `after`, a rare one by its index."""
    later = Reading.objects.filter(pk__gt=after).order_by("pk").values_list("pk", flat=True)
    # A version's index passes over other studies' readings.
    by_version = [later.filter(protocol_version=version) for version in history(study)]
    ends = [pk for ids in by_version for pk in (ids.first(), ids.last()) if pk]
    if not ends:
        return []
    start, end = min(ends), min(ends) + NEARBY
    matching = Exists(Assignment.objects.filter(pk=OuterRef("assignment"), **wanted))
    nearby = Reading.objects.filter(matching, pk__range=(start, end)).order_by("pk")
    ids = list(nearby.values_list("pk", flat=True)[:count])
    if len(ids) == count or end >= max(ends):
        return ids
    joined = {f"assignment__{name}": value for name, value in wanted.items()}
    return ids_after(Reading.objects.filter(**joined), after, count, "assignment__round")


@routes.post(f"{STUDY}readings/<int:pk>/return/", Role.MANAGER, body=Note)
def return_reading(member: Member, pk: int, *, note: str) -> None:
    """Put a case back at the head of its reader's queue."""
    readings = Reading.objects.filter(assignment__round__study=member.study_id)
    assignment = get_object_or_404(readings, pk=pk).assignment
    if is_hidden(member, assignment.case):
        raise BlindedError
    turns.return_reading(assignment=assignment, note=note, actor=member)


@routes.get(
    f"{STUDY}consensus/", *SEE_RESULTS, query=BasisFilter, reply=Agreed, key="case_id", results=True
)
def list_consensus(member: Member, *, basis: str = "") -> QuerySet[Consensus]:
    """The reference marks and values of each included case."""
    bring_up_to_date(member.study)
    note_results_seen(member)
    cases = member.study.cases.included().filter(not_hidden(member, "pk"))
    chosen = Consensus.objects.filter(Q(basis=basis) if basis else Q(preferred=True))
    return chosen.filter(Exists(cases.filter(pk=OuterRef("case"))))


@routes.get(f"{CASE}review/", *SEE_RESULTS, reply=Review)
def review_case(member: Member, pk: int) -> dict[str, object]:
    """One case's readings, consensus and suggestions, side by side."""
    case = case_or_404(member, pk)
    if is_hidden(member, case):
        raise BlindedError
    if sources := sources_of(case, member.study.protocol):
        note_results_seen(member, case)
    film = films.describe(case, "") if case.width else None
    return {"film": film, "sources": sources}


@routes.get(f"{STUDY}adjudication/", Role.MANAGER, Role.ADJUDICATOR, query=Worst, reply=Disputes)
def list_disputes(member: Member, *, limit: int) -> dict[str, object]:
    """The cases that wait for an adjudicator, worst first, less those hidden from you."""
    bring_up_to_date(member.study)
    waiting = adjudication.disputed(member.study).filter(not_hidden(member))
    return {"results": waiting[:limit]}
