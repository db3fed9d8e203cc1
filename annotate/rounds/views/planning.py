"""Designing a study and managing its rounds."""

from collections.abc import Callable

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.template.response import TemplateResponse
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from annotate.rounds import planning
from annotate.rounds.design import save_plan
from annotate.rounds.forms import ConcordanceRoundForm, PlanForm, ReadingRoundForm, RoundForm
from annotate.rounds.models import Round
from annotate.rounds.progress import study_progress
from annotate.studies.access import study_view
from annotate.studies.models import Member, Role, Study
from annotate.studies.outcomes import announced, refusal_shown_on

FORMS: dict[str, type[RoundForm]] = {
    Round.Purpose.READING: ReadingRoundForm,
    Round.Purpose.CONCORDANCE: ConcordanceRoundForm,
}
ACTIONS: dict[str, tuple[Callable[..., None], str]] = {
    "close": (planning.close_round, "is closed"),
    "reopen": (planning.reopen_round, "is open again"),
    "delete": (planning.delete_round, "is deleted"),
}
USUAL_WASHOUT_DAYS = 28
USUAL_TRAINING_CASES = 10
USUAL_TOLERANCE = 2


@study_view(Role.MANAGER)
@require_safe
def round_list(request: HttpRequest, member: Member) -> HttpResponse:
    protocol = member.study.protocol
    rounds = [
        (progress, progress.round.asked_inputs(protocol), progress.round.measurable(protocol))
        for progress in study_progress(member.study)
    ]
    return TemplateResponse(request, "rounds/list.html", {"rounds": rounds})


@study_view(Role.MANAGER)
@require_http_methods(["GET", "POST"])
def design(request: HttpRequest, member: Member) -> HttpResponse:
    study = member.study
    usual = {name: field.initial for name, field in PlanForm.base_fields.items()}
    form = PlanForm(request.POST or request.GET or study.plan or usual)
    context: dict[str, object] = {"form": form}
    if form.is_valid():
        with refusal_shown_on(form):
            plan = form.plan()
            if request.method == "POST":
                save_plan(study=study, plan=plan, actor=member)
                messages.success(request, "The plan is saved, and goes in the report's methods.")
                return redirect(study)
            team_sizes = sorted({2, 3, 4, 5, 10, plan["readers"]})
            context |= {"plan": plan, "others": [form.plan(readers=size) for size in team_sizes]}
    return TemplateResponse(request, "rounds/design.html", context)


@study_view(Role.MANAGER)
@require_http_methods(["GET", "POST"])
def new_round(request: HttpRequest, member: Member) -> HttpResponse:
    draft = _usual_round(member, request.GET.get("kind"))
    form = FORMS[draft.purpose](request.POST or None, round_=draft)
    if form.is_valid():
        with refusal_shown_on(form):
            round_ = planning.create_round(
                study=member.study, purpose=draft.purpose, actor=member, **form.settings()
            )
            messages.success(request, f"{round_} is open.")
            return redirect("rounds:list", member.study.slug)
    has_seen = member.is_reader and not member.unblinded_at and member.sightings.exists()
    context = {"form": form, "has_seen_results": has_seen}
    return TemplateResponse(request, "rounds/form.html", context)


def _usual_round(manager: Member, kind: str | None) -> Round:
    """What the form starts from: a round that asks for the same as the latest."""
    study = manager.study
    latest = study.rounds.filter(purpose=Round.Purpose.READING).order_by("number").last()
    draft = Round(study=study, inputs=latest.inputs if latest else [])
    if kind == "repeat":
        draft.repeats, draft.washout_days = latest, USUAL_WASHOUT_DAYS
    elif kind == "concordance":
        draft.purpose, draft.tolerance = Round.Purpose.CONCORDANCE, USUAL_TOLERANCE
        set_aside = study.cases.filter(for_concordance=True, subset_rounds=None).count()
        draft.subset_size, draft.reference = set_aside or USUAL_TRAINING_CASES, manager
        # A round that was cut down to one measurement's inputs is about that measurement.
        match draft.measurable(study.protocol):
            case [only] if only.kind == "number":
                draft.criterion = only.key
                draft.tolerance = max(only.tolerances, default=USUAL_TOLERANCE)
    return draft


@study_view(Role.MANAGER)
@require_http_methods(["GET", "POST"])
def edit_round(request: HttpRequest, member: Member, pk: int) -> HttpResponse:
    round_ = _round_or_404(member.study, pk)
    form = FORMS[round_.purpose](request.POST or None, round_=round_)
    if form.is_valid():
        with refusal_shown_on(form):
            planning.change_round(round_=round_, actor=member, **form.settings())
            messages.success(request, f"{round_} is saved.")
            return redirect("rounds:list", member.study.slug)
    return TemplateResponse(request, "rounds/form.html", {"form": form})


@study_view(Role.MANAGER)
@require_POST
def act_on_round(request: HttpRequest, member: Member, pk: int) -> HttpResponse:
    round_ = _round_or_404(member.study, pk)
    if request.POST.get("action") not in ACTIONS:
        raise Http404
    action, outcome = ACTIONS[request.POST["action"]]
    with announced(request, f"{round_} {outcome}."):
        action(round_=round_, actor=member)
    return redirect("rounds:list", member.study.slug)


def _round_or_404(study: Study, pk: int) -> Round:
    return get_object_or_404(study.rounds, pk=pk, purpose__in=FORMS)
