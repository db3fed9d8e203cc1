"""One case: its film, its scale, and any text that is burnt into it."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.template.response import TemplateResponse
from django.urls import reverse
from django.views.decorators.http import require_GET, require_POST

from annotate.cases import calibration, films, redaction
from annotate.cases.forms import BlackOutForm, CalibrationForm
from annotate.cases.models import Case
from annotate.studies.access import study_view
from annotate.studies.models import Member, Role
from annotate.studies.outcomes import announced, refusal_shown_on
from morphometry.errors import InputError


@study_view(Role.MANAGER)
def case_detail(request: HttpRequest, member: Member, pk: int) -> HttpResponse:
    study, case = member.study, _case(member, pk)
    # A ruler that was drawn on another film would mislead on this one.
    last = case.calibration if case.calibration.get("case", pk) == pk else {}
    form = CalibrationForm(request.POST or None, case=case, initial=last)
    if form.is_valid():
        with refusal_shown_on(form):
            count = calibration.calibrate(
                study=study,
                cases=form.cases(),
                spacing=form.cleaned_data["spacing"],
                evidence=form.cleaned_data["evidence"],
                actor=member,
            )
            many = f"Cases calibrated: {count:,}."
            messages.success(request, "The scale is set." if count == 1 else many)
            return _to_case(member, case)
    ids = study.cases.order_by("name").values_list("pk", flat=True)
    page = reverse("cases:detail", args=[study.slug, pk])
    context = {
        "case": case,
        "film": films.describe(case, f"{page}tiles/"),
        "form": form,
        "metadata": [(key.replace("_", " "), value) for key, value in case.metadata.items()],
        "black_out_form": BlackOutForm(),
        "aliases": case.aliases.order_by("name")[:20],
        "same_patient": study.cases.filter(patient_key=case.patient_key).exclude(pk=pk)[:20],
        "previous": ids.filter(name__lt=case.name).last(),
        "next": ids.filter(name__gt=case.name).first(),
    }
    return TemplateResponse(request, "cases/detail.html", context)


@study_view(Role.MANAGER)
@require_POST
def reset_calibration(request: HttpRequest, member: Member, pk: int) -> HttpResponse:
    case = _case(member, pk)
    with announced(request, "The scale is the file’s own again."):
        calibration.reset_calibration(case=case, actor=member)
    return _to_case(member, case)


@study_view(Role.MANAGER)
@require_POST
def black_out(request: HttpRequest, member: Member, pk: int) -> HttpResponse:
    case, form = _case(member, pk), BlackOutForm(request.POST)
    with announced(request, "The region is blacked out."):
        if not form.is_valid():
            raise InputError("Drag a rectangle on the film first.")
        left, top, right, bottom = (form.cleaned_data[side] for side in form.fields)
        redaction.black_out(case=case, box=(left, top, right, bottom), actor=member)
    return _to_case(member, case)


@study_view(Role.MANAGER)
@require_POST
def clear_flag(request: HttpRequest, member: Member, pk: int) -> HttpResponse:
    case = _case(member, pk)
    redaction.clear_burned_in_flag(case=case, actor=member)
    following = member.study.cases.filter(burned_in=True).order_by("name").first()
    onwards = " Here is the next one to check." if following else ""
    messages.success(request, f"The film is released to readers.{onwards}")
    return _to_case(member, following or case)


@study_view(Role.MANAGER)
@require_GET
def tile(
    request: HttpRequest, member: Member, pk: int, level: int, column: int, row: int
) -> HttpResponse:
    return films.tile_response(_case(member, pk), level, column, row)


@study_view(Role.MANAGER)
@require_GET
def thumbnail(request: HttpRequest, member: Member, pk: int) -> HttpResponse:
    return films.thumbnail_response(_case(member, pk))


def _case(member: Member, pk: int) -> Case:
    return get_object_or_404(member.study.cases, pk=pk)


def _to_case(member: Member, case: Case) -> HttpResponse:
    return redirect("cases:detail", member.study.slug, case.pk)
