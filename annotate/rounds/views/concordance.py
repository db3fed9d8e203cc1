"""Feedback on a concordance round: a reader's own, and everyone's for a manager."""

from uuid import UUID

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.template.response import TemplateResponse
from django.urls import reverse
from django.views.decorators.http import require_POST, require_safe

from annotate.cases.films import tile_response
from annotate.rounds import concordance
from annotate.rounds.adjudication import LabelledMarks
from annotate.rounds.models import Assignment, Round
from annotate.rounds.views.films import film_json
from annotate.studies.access import study_view
from annotate.studies.models import Member, Role
from annotate.studies.outcomes import announced


@study_view(Role.MANAGER, Role.READER)
@require_safe
def results(request: HttpRequest, member: Member, pk: int) -> HttpResponse:
    round_ = _round_or_404(member, pk)
    rows = concordance.visible_results(round_, member)
    criterion = member.study.protocol.measurements_by_key.get(round_.criterion)
    context = {"round": round_, "rows": rows, "criterion": criterion}
    return TemplateResponse(request, "rounds/concordance.html", context)


@study_view(Role.MANAGER, Role.READER)
@require_safe
def case_feedback(request: HttpRequest, member: Member, pk: int, token: UUID) -> HttpResponse:
    assignment = _finished_or_404(member, pk, token)
    result = concordance.feedback(assignment.round, assignment.reader)
    cases = result.cases if result else []
    turns = [case.own.assignment for case in cases]
    if assignment not in turns:
        raise Http404
    position = turns.index(assignment)
    shown = cases[position]
    readers = [
        LabelledMarks(label=assignment.reader.name, marks=shown.own.marks),
        LabelledMarks(label="Reference", marks=shown.reference.marks),
    ]
    page = reverse("rounds:feedback", args=[member.study.slug, pk, token])
    context = {
        "round": assignment.round,
        "reader": assignment.reader,
        "shown": shown,
        "number": position + 1,
        "count": len(cases),
        "film": film_json(member, assignment.case, readers, tiles=f"{page}tiles/"),
        "previous": turns[position - 1] if position else None,
        "next": next(iter(turns[position + 1 :]), None),
    }
    return TemplateResponse(request, "rounds/feedback.html", context)


@study_view(Role.MANAGER, Role.READER)
@require_safe
def tile(
    request: HttpRequest, member: Member, pk: int, token: UUID, level: int, column: int, row: int
) -> HttpResponse:
    return tile_response(_finished_or_404(member, pk, token).case, level, column, row)


@study_view(Role.MANAGER)
@require_POST
def admit(request: HttpRequest, member: Member, pk: int, reader: int) -> HttpResponse:
    round_, person = _round_or_404(member, pk), get_object_or_404(member.study.members, pk=reader)
    with announced(request, f"{person} can go on to the study's cases."):
        concordance.admit(round_=round_, reader=person, actor=member)
    return redirect("rounds:concordance", member.study.slug, pk)


def _round_or_404(member: Member, pk: int) -> Round:
    return get_object_or_404(member.study.rounds, pk=pk, purpose=Round.Purpose.CONCORDANCE)


def _finished_or_404(member: Member, pk: int, token: UUID) -> Assignment:
    round_ = _round_or_404(member, pk)
    turns = round_.assignments.filter(state=Assignment.State.SUBMITTED)
    if not concordance.oversees(member, round_):
        turns = turns.filter(reader=member)
    return get_object_or_404(turns, token=token)
