"""The audit log, a study's settings, and erasure."""

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.template.defaultfilters import pluralize
from django.template.response import TemplateResponse
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from annotate.reading.models import Reading
from annotate.studies import erasure, upkeep
from annotate.studies.access import study_view
from annotate.studies.audit import action_words, in_words
from annotate.studies.blinding import hidden_among
from annotate.studies.forms import ConfirmationForm, RenameForm
from annotate.studies.models import Member, Role, Study
from annotate.studies.outcomes import announced, refusal_shown_on


@study_view(Role.MANAGER)
@require_safe
def audit_log(request: HttpRequest, member: Member) -> HttpResponse:
    study = member.study
    events = study.audit_events.order_by("-pk")
    actions = sorted(study.audit_events.values_list("action", flat=True).distinct())
    if (chosen := request.GET.get("action")) in actions:
        events = events.filter(action=chosen)
    page = Paginator(events, 100).get_page(request.GET.get("page"))
    context = {
        "page": page,
        "lines": in_words(study, page),
        "actions": [(action, action_words(action)) for action in actions],
        "chosen": chosen,
    }
    return TemplateResponse(request, "studies/audit.html", context)


@study_view(Role.MANAGER)
@require_http_methods(["GET", "POST"])
def settings_page(request: HttpRequest, member: Member) -> HttpResponse:
    study = member.study
    form = RenameForm(request.POST or None, initial={"name": study.name})
    if form.is_valid():
        with refusal_shown_on(form):
            upkeep.rename_study(study=study, name=form.cleaned_data["name"], actor=member)
            return redirect("studies:settings", study.slug)
    return TemplateResponse(request, "studies/settings.html", {"form": form})


@study_view(Role.MANAGER)
@require_POST
def lock(request: HttpRequest, member: Member) -> HttpResponse:
    with announced(request, "The study is locked."):
        upkeep.lock_study(study=member.study, actor=member)
    return redirect("studies:settings", member.study.slug)


@study_view(Role.MANAGER)
@require_POST
def unlock(request: HttpRequest, member: Member) -> HttpResponse:
    with announced(request, "The study is unlocked."):
        upkeep.unlock_study(study=member.study, actor=member)
    return redirect("studies:settings", member.study.slug)


@study_view(Role.MANAGER)
@require_http_methods(["GET", "POST"])
def erase_study(request: HttpRequest, member: Member) -> HttpResponse:
    form = ConfirmationForm(request.POST or None, words=member.study.slug)
    if form.is_valid():
        erasure.erase_study(study=member.study, actor=member)
        return redirect("studies:list")
    return TemplateResponse(request, "studies/erase_study.html", {"form": form})


@study_view(Role.MANAGER)
@require_http_methods(["GET", "POST"])
def erase_patient(request: HttpRequest, member: Member, pk: int) -> HttpResponse:
    case = get_object_or_404(member.study.cases, pk=pk)
    form = ConfirmationForm(request.POST or None, words="erase")
    if form.is_valid():
        count = erasure.erase_patient(case=case, actor=member)
        messages.success(request, f"Erased the patient's {count} case{pluralize(count)}.")
        return redirect("cases:list", member.study.slug)
    cases = erasure.films_of_patient(case)
    listed = cases.order_by("pk")[:50]
    managed = Member.objects.present().filter(user=member.user_id, is_manager=True)
    others = Study.objects.filter(members__in=managed, cases__patient_key=case.patient_key)
    context = {
        "form": form,
        "case": case,
        "case_count": cases.count(),
        "cases": listed,
        "hidden": hidden_among(member, [film.pk for film in listed]),
        "reading_count": Reading.objects.filter(assignment__case__in=cases).count(),
        "other_studies": others.exclude(pk=member.study_id).distinct(),
    }
    return TemplateResponse(request, "studies/erase_patient.html", context)
