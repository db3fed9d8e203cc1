"""Reading and adjudicating. A reader knows a case only by the token of their assignment."""

from functools import partial
from typing import Any
from uuid import UUID

from django.db.models import Exists, OuterRef
from django.http import Http404, HttpResponse
from rest_framework import serializers as s

from annotate.analysis.derive import bring_up_to_date
from annotate.api.pagination import Paging, Sifted, ids_after
from annotate.api.routing import STUDY, Routes
from annotate.api.shapes import (
    AnswersField,
    Count,
    Evaluation,
    Film,
    Id,
    MarksField,
    Number,
    ObjectField,
    Shape,
    json_of,
)
from annotate.api.v1.cases import CASE, case_or_404
from annotate.api.v1.pixels import PNG, Level, png_response
from annotate.reading import drafts, example, submitting
from annotate.reading.access import assignment_or_404
from annotate.reading.models import Reading
from annotate.reading.shown import turn_json
from annotate.rounds import adjudication
from annotate.rounds.models import Assignment, Mode
from annotate.rounds.queue import next_assignment
from annotate.rounds.turns import accessible_assignments, open_assignment
from annotate.rounds.waiting import why_nothing
from annotate.studies.models import Member, Role
from morphometry.marks import Marks
from morphometry.protocols import validate_answers

routes = Routes("Reading")

TURN = f"{STUDY}assignments/<uuid:token>/"


class ListedTurn(Shape):
    token = s.UUIDField()
    mode = s.ChoiceField(Mode.values)
    state = s.ChoiceField(Assignment.State.values)


class Turn(ListedTurn):
    """An assignment, with your own work on it so far."""

    title = s.CharField()
    asked = s.ListField(child=s.CharField(), help_text="The keys of the inputs to place.")
    film = Film()
    revision = s.IntegerField(help_text="That of your reading; 0 for none.")
    marks = MarksField(source="start.marks", help_text="What the reading room would start with.")
    answers = AnswersField(source="start.answers")
    comment = s.CharField(source="start.comment")
    draft = ObjectField()
    suggestion = json_of(Marks | None, help_text="Null unless the mode is `assisted`.")
    notes = s.ListField(child=s.CharField())
    others = json_of(list[adjudication.LabelledMarks], help_text="For an adjudicator, nameless.")


class Next(Shape):
    assignment = Turn(allow_null=True)
    reason = s.CharField(default="", help_text="Why there is none.")


class Entered(Shape):
    marks = MarksField()
    answers = AnswersField(default=dict)


class Submission(Entered):
    comment = s.CharField(required=False, allow_blank=True)
    flag = s.CharField(required=False, allow_blank=True, help_text="Why a manager should look.")
    seconds = Number(required=False, help_text="Active time.")
    confirmed = s.ListField(
        child=s.CharField(), required=False, help_text="The failed checks that you stand by."
    )
    revision = Count(required=False, help_text="The one you began from, to supersede no other.")


class Submitted(Shape):
    revision = s.IntegerField()


class Skip(Shape):
    reason = s.CharField()


class DraftChanges(Shape):
    revision = Count()
    changes = s.DictField(help_text="By name, such as `marks.nasion` or `comment`.")


class SavedDraft(Shape):
    draft = ObjectField()


class NewExample(Shape):
    case = Id()
    marks = MarksField()


class Example(Shape):
    film = Film()
    marks = MarksField()


@routes.post(f"{STUDY}assignments/next/", Role.READER, reply=Next)
def next_to_read(member: Member) -> dict[str, object]:
    """The assignment that you have in hand, or else a new one."""
    if assignment := next_assignment(reader=member):
        return {"assignment": _opened(assignment)}
    return {"assignment": None, "reason": why_nothing(member)}


@routes.post(f"{STUDY}adjudication/next/", Role.ADJUDICATOR, reply=Next)
def next_to_adjudicate(member: Member) -> dict[str, object]:
    """An assignment for the worst disagreement that nobody else is settling."""
    bring_up_to_date(member.study)
    if assignment := adjudication.next_adjudication(adjudicator=member):
        return {"assignment": _opened(assignment)}
    return {"assignment": None, "reason": "No case is waiting for you."}


@routes.post(f"{CASE}adjudicate/", Role.ADJUDICATOR, reply=Turn)
def adjudicate_case(member: Member, pk: int) -> dict[str, object]:
    """An assignment to settle this case. What you submit overrides the readers."""
    return _opened(
        adjudication.start_adjudication(adjudicator=member, case=case_or_404(member, pk))
    )


@routes.get(f"{STUDY}assignments/", Role.READER, Role.ADJUDICATOR, query=Paging, reply=ListedTurn)
def list_assignments(member: Member) -> Sifted:
    """Your assignments that you can still open. A later round puts earlier ones out of reach."""
    accessible = accessible_assignments(member).filter(case__width__gt=0, pk=OuterRef("pk"))
    own = member.assignments.filter(round__in=member.study.rounds.filter(closed_at=None))
    return Sifted(Assignment.objects.filter(Exists(accessible)), partial(ids_after, own))


@routes.get(TURN, reply=Turn)
def get_assignment(member: Member, token: UUID) -> dict[str, object]:
    """Open one of your assignments. Like looking at its film, that starts a wash-out anew."""
    return _opened(assignment_or_404(member, token))


@routes.get(f"{TURN}pixels/", query=Level, file=PNG)
def get_assignment_pixels(member: Member, token: UUID, *, level: int) -> HttpResponse:
    """The film, as a lossless PNG of 8 or 16 bits."""
    assignment = assignment_or_404(member, token)
    open_assignment(assignment)
    return png_response(assignment.case, level)


@routes.post(f"{TURN}draft/", body=DraftChanges, reply=SavedDraft)
def save_draft(member: Member, token: UUID, **draft: Any) -> dict[str, object]:
    """Merge changes into work that is not submitted yet."""
    return {"draft": drafts.save_draft(assignment=assignment_or_404(member, token), **draft)}


@routes.post(f"{TURN}evaluate/", body=Entered, reply=Evaluation)
def evaluate_marks(member: Member, token: UUID, *, marks: object, answers: object) -> object:
    """What follows from marks, less all that a blind reader must not learn."""
    assignment = assignment_or_404(member, token)
    return submitting.evaluate_for_reader(
        assignment,
        submitting.clean_marks(assignment, marks),
        validate_answers(member.study.protocol, answers),
    )


@routes.post(f"{TURN}submit/", body=Submission, reply=Submitted)
def submit_reading(member: Member, token: UUID, **work: Any) -> Reading:
    """Store a reading. Sending the same again adds nothing, and a change is a new revision."""
    return submitting.submit_reading(assignment=assignment_or_404(member, token), **work)


@routes.post(f"{TURN}skip/", body=Skip)
def skip_assignment(member: Member, token: UUID, *, reason: str) -> None:
    """Pass over a case."""
    submitting.skip_assignment(assignment=assignment_or_404(member, token), reason=reason)


@routes.get(f"{STUDY}example/", reply=Example)
def get_example(member: Member) -> object:
    """The marks by which a manager shows readers where each input goes."""
    if not (shown := example.example_json(member.study)):
        raise Http404
    return shown


@routes.put(f"{STUDY}example/", Role.MANAGER, body=NewExample, reply=Example)
def set_example(member: Member, *, case: int, marks: object) -> object:
    """Show marks on a case to every reader. That excludes the case."""
    example.set_example(case=case_or_404(member, case), marks=marks, actor=member)
    return get_example(member)


@routes.delete(f"{STUDY}example/", Role.MANAGER)
def remove_example(member: Member) -> None:
    """Go back to the protocol's schematic."""
    example.remove_example(study=member.study, actor=member)


@routes.get(f"{STUDY}example/pixels/", query=Level, file=PNG)
def get_example_pixels(member: Member, *, level: int) -> HttpResponse:
    """The example's film."""
    get_example(member)
    return png_response(member.study.example.case, level)


def _opened(assignment: Assignment) -> dict[str, object]:
    open_assignment(assignment)
    return {**turn_json(assignment), "mode": assignment.mode, "state": assignment.state}
