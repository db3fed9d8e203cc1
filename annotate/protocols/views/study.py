"""A study's own protocol."""

from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.views.decorators.http import require_http_methods, require_safe

from annotate.protocols.forms import ParametersForm
from annotate.protocols.versions import change_protocol, history, is_in_use, set_parameters
from annotate.protocols.views.library import posted_source
from annotate.protocols.views.plumbing import download
from annotate.studies.access import study_view
from annotate.studies.models import Member, Role
from annotate.studies.outcomes import refusal_shown_on
from morphometry.errors import InputError
from morphometry.protocols import schematic


@study_view()
@require_http_methods(["GET", "HEAD", "POST"])
def detail(request: HttpRequest, member: Member) -> HttpResponse:
    study, protocol = member.study, member.study.protocol
    form = ParametersForm(protocol, request.POST if request.method == "POST" else None)
    if form.is_bound and not member.is_manager:
        raise PermissionDenied("Only a manager sets the parameters.")
    if form.is_valid():
        with refusal_shown_on(form):
            set_parameters(study=study, values=form.cleaned_data, actor=member)
            messages.success(request, "Saved. The measurements are being recomputed.")
            return redirect("protocols:study", study.slug)
    context = {
        "protocol": protocol,
        "drawing": schematic(protocol),
        "form": form,
        "versions": [(version, version.readings.exists()) for version in history(study)],
    }
    return TemplateResponse(request, "protocols/study.html", context)


@study_view(Role.MANAGER)
@require_http_methods(["GET", "HEAD", "POST"])
def edit(request: HttpRequest, member: Member) -> HttpResponse:
    study = member.study
    source, based_on = study.protocol_version.source, str(study.protocol_version_id)
    if request.method == "POST":
        source, based_on = posted_source(request), request.POST.get("based_on", "")
        try:
            edited = int(based_on) if based_on.isdecimal() and len(based_on) < 18 else 0
            version = change_protocol(study=study, source=source, actor=member, based_on=edited)
        except InputError as error:
            messages.error(request, str(error))
        else:
            messages.success(request, f"The study now uses version {version.number}.")
            return redirect("protocols:study", study.slug)
    context = {"source": source, "based_on": based_on, "in_use": is_in_use(study)}
    return TemplateResponse(request, "protocols/editor.html", context)


@study_view()
@require_safe
def file(request: HttpRequest, member: Member, number: int) -> HttpResponse:
    for version in history(member.study):
        if version.number == number:
            return download(
                version.source, f"{version.parsed.name} v{number}", ".yaml", "application/yaml"
            )
    raise Http404
