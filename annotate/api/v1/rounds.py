"""A study's plan, its rounds, and how far they have got."""

from typing import Any

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from rest_framework import serializers as s

from annotate.accounts.models import User
from annotate.api.pagination import Paging
from annotate.api.routing import STUDY, Routes
from annotate.api.shapes import Count, Id, JobStatus, MarksField, Number, Shape, ids, json_of
from annotate.jobs.models import Job
from annotate.rounds import concordance, design, planning, progress, reminders
from annotate.rounds.models import Assignment, Mode, Round
from annotate.studies.blinding import not_hidden
from annotate.studies.models import Member, Role

routes = Routes("Rounds")

ROUND = f"{STUDY}rounds/<int:pk>/"
PLANNED = [Round.Purpose.READING.value, Round.Purpose.CONCORDANCE.value]


def _fraction(**options: Any) -> Number:
    return Number(min_value=0, max_value=1, **options)


class Aim(Shape):
    method = s.ChoiceField(["precision", "test"])
    icc = _fraction(help_text="The expected ICC.")
    readers = s.IntegerField(min_value=2, max_value=100)
    width = _fraction(required=False, help_text="For `precision`: that of the 95% interval.")
    lowest_icc = _fraction(required=False, help_text="For `test`: the value to rule out.")
    power = _fraction(required=False)


class Planned(Shape):
    plan = json_of(design.Plan | None)


class RoundSettings(Shape):
    mode = s.ChoiceField(Mode.values, required=False)
    blind_share = _fraction(required=False, help_text="Of an assisted round's cases.")
    inputs = s.ListField(child=s.CharField(), required=False, help_text="Empty for all.")
    reader_ids = ids(required=False, help_text="Empty for all readers.")
    readers_per_case = Count(required=False, allow_null=True, help_text="Null for everyone.")
    balanced = s.BooleanField(required=False)
    subset_size = Count(required=False, allow_null=True, help_text="Null for all cases.")
    repeats = Id(source="repeats_id", required=False, allow_null=True, help_text="A round's id.")
    washout_days = Count(required=False)
    reference = Id(source="reference_id", required=False, allow_null=True, help_text="A member.")
    criterion = s.CharField(required=False, allow_blank=True, max_length=64)
    tolerance = Number(required=False, allow_null=True)
    pass_percent = s.IntegerField(required=False, allow_null=True, min_value=1, max_value=100)


class NewRound(RoundSettings):
    purpose = s.ChoiceField(PLANNED, required=False)


class ListedRound(NewRound):
    """Its seed stays on the server: it decides which cases are read blind."""

    id = s.IntegerField()
    number = s.IntegerField()
    created_at = s.DateTimeField()
    closed_at = s.DateTimeField(allow_null=True)


class ReaderProgress(Shape):
    member = s.IntegerField(source="reader.pk")
    name = s.CharField(source="reader.name")
    submitted = s.IntegerField()
    skipped = s.IntegerField()
    left = s.IntegerField()
    seconds_per_case = Number(source="pace.seconds", allow_null=True)
    finishes_on = s.DateField(allow_null=True)


class RoundProgress(Shape):
    round = s.IntegerField(source="round.pk")
    title = s.CharField(source="round")
    readers = ReaderProgress(many=True)


class Progress(Shape):
    rounds = RoundProgress(many=True)


class Flag(Shape):
    case = s.IntegerField(source="case_id")
    round = s.IntegerField(source="round_id")
    member = s.IntegerField(source="reader_id")
    state = s.CharField()
    flag = s.CharField()


class Difference(Shape):
    label = s.CharField()  # type: ignore[assignment]
    size = Number(allow_null=True)
    unit = s.CharField()
    within = s.BooleanField()


class CaseFeedback(Shape):
    token = s.UUIDField(source="own.assignment.token")
    marks = MarksField(source="own.marks")
    reference_marks = MarksField(source="reference.marks")
    differences = Difference(many=True)


class Feedback(Shape):
    percent = Number(allow_null=True, help_text="Of the differences, those within the tolerance.")
    cases = CaseFeedback(many=True)


class Standing(Shape):
    member = s.IntegerField()
    feedback = Feedback(allow_null=True, help_text="Null until they and the reference finish.")
    passed = s.BooleanField()
    admitted = s.BooleanField()


class Standings(Shape):
    results = Standing(many=True)


class Admission(Shape):
    reader = Id(help_text="A member.")


@routes.post("sample-size/", body=Aim, reply=Planned)
def calculate_sample_size(user: User, **aim: Any) -> dict[str, object]:
    """How many cases a reliability study needs. Nothing is stored."""
    return {"plan": design.calculate_plan(**aim)}


@routes.get(f"{STUDY}plan/", Role.MANAGER, reply=Planned)
def get_plan(member: Member) -> dict[str, object]:
    """The planned sample size."""
    return {"plan": member.study.plan or None}


@routes.put(f"{STUDY}plan/", Role.MANAGER, body=Aim, reply=Planned)
def save_plan(member: Member, **aim: Any) -> dict[str, object]:
    """Plan a sample size, which goes in the report's methods."""
    design.save_plan(study=member.study, plan=design.calculate_plan(**aim), actor=member)
    return get_plan(member)


@routes.get(f"{STUDY}rounds/", Role.MANAGER, query=Paging, reply=ListedRound)
def list_rounds(member: Member) -> QuerySet[Round]:
    """The reading and concordance rounds."""
    return member.study.rounds.filter(purpose__in=PLANNED)


@routes.post(f"{STUDY}rounds/", Role.MANAGER, body=NewRound, reply=ListedRound, status=201)
def create_round(member: Member, **settings: Any) -> Round:
    """Add a round, open at once."""
    return planning.create_round(study=member.study, actor=member, **_resolved(member, settings))


@routes.patch(ROUND, Role.MANAGER, body=RoundSettings, reply=ListedRound)
def change_round(member: Member, pk: int, **settings: Any) -> Round:
    """Change a round. Its first reading fixes its mode, inputs and cases."""
    round_ = _round(member, pk)
    planning.change_round(round_=round_, actor=member, **_resolved(member, settings))
    return round_


@routes.delete(ROUND, Role.MANAGER)
def delete_round(member: Member, pk: int) -> None:
    """Take back a round that nobody has read in."""
    planning.delete_round(round_=_round(member, pk), actor=member)


@routes.post(f"{ROUND}close/", Role.MANAGER)
def close_round(member: Member, pk: int) -> None:
    """End the reading and revising in a round."""
    planning.close_round(round_=_round(member, pk), actor=member)


@routes.post(f"{ROUND}reopen/", Role.MANAGER)
def reopen_round(member: Member, pk: int) -> None:
    """Open a closed round again."""
    planning.reopen_round(round_=_round(member, pk), actor=member)


@routes.get(f"{ROUND}feedback/", Role.MANAGER, Role.READER, reply=Standings)
def get_feedback(member: Member, pk: int) -> dict[str, object]:
    """How close you came to a concordance round's reference; for a manager, how all did."""
    rows = concordance.visible_results(_round(member, pk, purpose="concordance"), member)
    return {
        "results": [
            {"member": reader.pk, "feedback": feedback, "passed": passed, "admitted": admitted}
            for reader, feedback, passed, admitted in rows
        ]
    }


@routes.post(f"{ROUND}admit/", Role.MANAGER, body=Admission)
def admit_reader(member: Member, pk: int, *, reader: int) -> None:
    """Let a reader go on without a concordance round's pass mark."""
    round_ = _round(member, pk, purpose="concordance")
    person = get_object_or_404(member.study.members, pk=reader)
    concordance.admit(round_=round_, reader=person, actor=member)


@routes.get(f"{STUDY}progress/", reply=Progress)
def get_progress(member: Member) -> dict[str, object]:
    """How far you have got in each round; for a manager, how far everyone has."""
    rounds = progress.study_progress(member.study)
    for entry in rounds:
        entry.readers = [row for row in entry.readers if member.is_manager or row.reader == member]
    progress.measure_pace(rounds)
    return {"rounds": [entry for entry in rounds if entry.readers or member.is_manager]}


@routes.get(f"{STUDY}progress/flags/", Role.MANAGER, query=Paging, reply=Flag)
def list_flags(member: Member) -> QuerySet[Assignment]:
    """What readers have flagged or skipped, less the cases that are hidden from you."""
    return progress.flagged_assignments(member.study).filter(not_hidden(member))


@routes.post(f"{STUDY}progress/remind/", Role.MANAGER, reply=JobStatus, status=202)
def remind_readers(member: Member) -> Job:
    """E-mail the readers who have cases waiting."""
    return reminders.remind_readers(study=member.study, actor=member)


def _round(member: Member, pk: int, **filters: str) -> Round:
    return get_object_or_404(list_rounds(member), pk=pk, **filters)


def _resolved(member: Member, settings: dict[str, Any]) -> dict[str, Any]:
    """With the study's own rows in place of ids."""
    for name, rows in (("repeats", member.study.rounds), ("reference", member.study.members)):
        if f"{name}_id" in settings:
            pk = settings.pop(f"{name}_id")
            settings[name] = pk and get_object_or_404(rows.all(), pk=pk)
    return settings
