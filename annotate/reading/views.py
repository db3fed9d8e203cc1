"""The room, and a reader's list of their own readings."""

from uuid import UUID

from django.core.paginator import Paginator
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.template.response import TemplateResponse
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from annotate.cases.films import tile_response
from annotate.reading.access import assignment_or_404
from annotate.reading.example import example_json
from annotate.reading.script import script_url
from annotate.reading.shown import protocol_json, turn_json
from annotate.reading.submitting import LONGEST_TEXT
from annotate.rounds.models import Assignment, Round
from annotate.rounds.queue import next_assignment
from annotate.rounds.turns import accessible_assignments, open_assignment
from annotate.rounds.waiting import why_nothing
from annotate.studies.access import study_view
from annotate.studies.models import Member, Role

STEPS_BACK = 20
"""How many cases the room's Previous button can go back through after a reload."""


@never_cache
@study_view(Role.READER)
@require_safe
def room(request: HttpRequest, member: Member) -> HttpResponse:
    if assignment := next_assignment(reader=member):
        return _room(request, assignment)
    context = {
        "reason": why_nothing(member),
        "can_revise": _finished(member).exists(),
        "concordances": member.study.rounds.filter(
            purpose=Round.Purpose.CONCORDANCE, assignments__reader=member
        ).distinct(),
    }
    return TemplateResponse(request, "reading/nothing.html", context)


@never_cache
@study_view()
@require_safe
def assignment(request: HttpRequest, member: Member, token: UUID) -> HttpResponse:
    return _room(request, assignment_or_404(member, token))


@study_view()
@require_safe
def tile(
    request: HttpRequest, member: Member, token: UUID, level: int, column: int, row: int
) -> HttpResponseBase:
    return tile_response(assignment_or_404(member, token).case, level, column, row)


@study_view(Role.READER, Role.ADJUDICATOR)
@require_safe
def history(request: HttpRequest, member: Member) -> HttpResponse:
    page = Paginator(_finished(member), 50).get_page(request.GET.get("page"))
    context = {"page": page, "turns": _revisable(member, list(page))}
    return TemplateResponse(request, "reading/history.html", context)


def _finished(member: Member, **filters: object) -> QuerySet[Assignment, int]:
    """The ids of a member's finished cases in open rounds, the last served first.

    An index alone answers this, so take a few before asking which are `_revisable`.
    """
    states = [Assignment.State.SUBMITTED, Assignment.State.SKIPPED]
    rounds = member.study.rounds.filter(closed_at=None)
    finished = member.assignments.filter(state__in=states, round__in=rounds, **filters)
    return finished.order_by("-pk").values_list("pk", flat=True)


def _revisable(member: Member, ids: list[int]) -> QuerySet[Assignment]:
    turns = accessible_assignments(member).filter(pk__in=ids, case__width__gt=0)
    return turns.select_related("round").order_by("-pk")


def _room(request: HttpRequest, assignment: Assignment) -> TemplateResponse:
    member, round_ = assignment.reader, assignment.round
    study = member.study
    open_assignment(assignment)
    adjudicating = round_.purpose == Round.Purpose.ADJUDICATION
    way_out = "rounds:adjudication" if adjudicating else "reading:room"
    queue = "reading:next_to_adjudicate" if adjudicating else "reading:next"
    recent = _revisable(member, list(_finished(member, round=round_)[:STEPS_BACK]))
    data = {
        "protocol": protocol_json(study),
        "example": example_json(study),
        "turn": turn_json(assignment),
        "finished": [reverse("reading:assignment", args=[study.slug, t.token]) for t in recent][
            ::-1
        ],
        "count": member.assignments.filter(state=Assignment.State.SUBMITTED).count(),
        "room": reverse(way_out, args=[study.slug]),
        "next": reverse(queue, args=[study.slug]),
    }
    context = {
        "data": data,
        "script": script_url(),
        "longest_text": LONGEST_TEXT,
        "reasons": [entry.label for entry in study.protocol.exclusions if not entry.when],
    }
    return TemplateResponse(request, "reading/room.html", context)
