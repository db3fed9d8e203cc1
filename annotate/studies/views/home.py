"""The list of studies, making one, and a study's front page."""

from django.db.models import Count, OuterRef, Subquery
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.views.decorators.http import require_http_methods, require_safe

from annotate.cases.models import Case
from annotate.jobs.models import Job
from annotate.rounds.progress import study_progress
from annotate.studies import blinding
from annotate.studies.access import signed_in, study_view
from annotate.studies.creation import create_study
from annotate.studies.erasure import ERASE_STUDY
from annotate.studies.forms import NewStudyForm
from annotate.studies.models import Member, Role
from annotate.studies.outcomes import announced, refusal_shown_on
from annotate.studies.steps import next_steps


@require_safe
def study_list(request: HttpRequest) -> HttpResponse:
    user = signed_in(request)
    cases = Case.objects.filter(study=OuterRef("study")).values("study").annotate(n=Count("*"))
    memberships = (
        Member.objects.present()
        .filter(user=user)
        .select_related("study")
        .annotate(case_count=Subquery(cases.values("n")))
        .order_by("-study__created_at")
    )
    erasure = Job.objects.filter(user=user, handler=ERASE_STUDY).order_by("-pk").first()
    context = {"memberships": memberships, "erasure": erasure}
    return TemplateResponse(request, "studies/list.html", context)


@require_http_methods(["GET", "POST"])
def new_study(request: HttpRequest) -> HttpResponse:
    user = signed_in(request)
    initial = {"protocol": request.GET.get("protocol")}
    form = NewStudyForm(request.POST or None, request.FILES or None, initial=initial, user=user)
    if form.is_valid():
        with refusal_shown_on(form):
            protocol = form.chosen()
            study = create_study(
                name=form.cleaned_data["name"],
                protocol_source=protocol.source,
                parameters={entry.key: entry.value for entry in protocol.parameters},
                kind=form.cleaned_data["kind"],
                owner=user,
                owner_reads=form.cleaned_data["owner_reads"],
            )
            return redirect(study)
    return TemplateResponse(request, "studies/new.html", {"form": form})


@study_view()
@require_safe
def overview(request: HttpRequest, member: Member) -> HttpResponse:
    rounds = study_progress(member.study)
    steps = next_steps(member, rounds) if member.is_manager else []
    own = [(p.round, row) for p in rounds for row in p.readers if row.reader == member]
    context = {
        "steps": steps,
        "next_step": next((step for step in steps if not step.done and not step.optional), None),
        "unchecked": member.is_manager
        and member.study.cases.included().filter(burned_in=True).count(),
        "own": own,
        "has_read": any(row.done for _, row in own),
    }
    return TemplateResponse(request, "studies/overview.html", context)


@study_view(Role.MANAGER, Role.ANALYST, Role.ADJUDICATOR)
@require_http_methods(["GET", "POST"])
def unblind(request: HttpRequest, member: Member) -> HttpResponse:
    if request.method == "POST" and member.is_reader:
        with announced(request, "You can see all results now. The report will say so."):
            blinding.unblind(member=member)
    if member.waived_blinding or not member.is_reader:
        return redirect(member.study)
    return TemplateResponse(request, "studies/unblind.html")
