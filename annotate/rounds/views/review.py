"""Looking at one case's readings, returning one, and the adjudication queue."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.template.response import TemplateResponse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST, require_safe

from annotate.analysis.models import Consensus
from annotate.rounds import adjudication
from annotate.rounds.adjudication import LabelledMarks
from annotate.rounds.models import Assignment, Round
from annotate.rounds.review import sources_of
from annotate.rounds.turns import MAX_NOTE_LENGTH, return_reading
from annotate.rounds.views.films import film_json
from annotate.studies.access import blinded_page, study_view
from annotate.studies.blinding import hidden_among, is_hidden, note_results_seen
from annotate.studies.models import Member, Role
from annotate.studies.outcomes import announced
from morphometry.errors import InputError

MOST_LISTED = 50
MOST_CONSIDERED = 900


@never_cache
@study_view(Role.MANAGER, Role.ANALYST)
@require_safe
def review(request: HttpRequest, member: Member, pk: int) -> HttpResponse:
    study, protocol = member.study, member.study.protocol
    case = get_object_or_404(study.cases, pk=pk)
    if is_hidden(member, case):
        return blinded_page(request)
    if sources := sources_of(case, protocol):
        note_results_seen(member, case)
    drawn = [
        LabelledMarks(label=f"{s.label} ({s.detail})", marks=s.marks) for s in sources if s.marks
    ]
    measured = [m for m in protocol.measurements if any(m.key in s.values for s in sources)]
    case_ids = study.cases.order_by("pk").values_list("pk", flat=True)
    context = {
        "case": case,
        "film": film_json(member, case, drawn),
        "sources": sources,
        "measurements": measured,
        "table": [(s, [s.values.get(m.key) for m in measured]) for s in sources],
        "skipped": case.assignments.filter(state=Assignment.State.SKIPPED).select_related("reader"),
        "proposed": {entry["label"] for s in sources for entry in s.evaluation["exclusions"]},
        "note_length": MAX_NOTE_LENGTH,
        "previous": case_ids.filter(pk__lt=pk).last(),
        "next": case_ids.filter(pk__gt=pk).first(),
    }
    return TemplateResponse(request, "rounds/review.html", context)


@study_view(Role.MANAGER)
@require_POST
def send_back(request: HttpRequest, member: Member, pk: int, reading: int) -> HttpResponse:
    turns = Assignment.objects.filter(case=pk, round__study=member.study_id)
    assignment = get_object_or_404(turns, readings=reading)
    if is_hidden(member, assignment.case):
        return blinded_page(request)
    with announced(request, f"The case is back at the head of the queue of {assignment.reader}."):
        return_reading(assignment=assignment, note=request.POST.get("note", ""), actor=member)
    return redirect("rounds:review", member.study.slug, pk)


@study_view(Role.MANAGER, Role.ADJUDICATOR)
@require_safe
def disputes(request: HttpRequest, member: Member) -> HttpResponse:
    study = member.study
    worst = list(adjudication.disputed(study).values_list("case", flat=True)[:MOST_CONSIDERED])
    hidden = hidden_among(member, worst)
    listed = [case_id for case_id in worst if case_id not in hidden][:MOST_LISTED]
    consensuses = Consensus.objects.filter(case__in=listed, preferred=True).select_related("case")
    settled = Assignment.objects.filter(
        round__in=study.rounds.filter(purpose=Round.Purpose.ADJUDICATION),
        state=Assignment.State.SUBMITTED,
    )
    context = {
        "rows": [
            (agreed, adjudication.worst_input(agreed, study.protocol))
            for agreed in consensuses.order_by("-disagreement")
        ],
        "has_more": len(worst) - len(hidden) > MOST_LISTED,
        "settled": settled.values("case").distinct().count(),
        "blinded": bool(hidden),
    }
    return TemplateResponse(request, "rounds/adjudication.html", context)


@study_view(Role.ADJUDICATOR)
@require_POST
def adjudicate(request: HttpRequest, member: Member, pk: int | None = None) -> HttpResponse:
    """Open a case in the reading room: the worst one, unless one is named."""
    with announced(request):
        if pk is None:
            assignment = adjudication.next_adjudication(adjudicator=member)
        else:
            case = get_object_or_404(member.study.cases, pk=pk)
            assignment = adjudication.start_adjudication(adjudicator=member, case=case)
        if assignment is None:
            raise InputError("No case is waiting for you.")
        return redirect("reading:assignment", member.study.slug, assignment.token)
    return redirect("rounds:adjudication", member.study.slug)
