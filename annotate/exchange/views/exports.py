from mimetypes import guess_type

from django.contrib import messages
from django.http import (
    FileResponse,
    Http404,
    HttpRequest,
    HttpResponse,
    HttpResponseBase,
    StreamingHttpResponse,
)
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.utils.http import content_disposition_header

from annotate.exchange.exporting import TABLES, Exporter, study_notes
from annotate.exchange.forms import ExportForm, ReleaseForm
from annotate.exchange.prepared import RELEASE_JOB, export_file, exporter_of, request_export
from annotate.rounds.models import Assignment
from annotate.studies import audit
from annotate.studies.access import results_view
from annotate.studies.blinding import note_results_seen
from annotate.studies.models import Member, Role
from morphometry.errors import InputError
from morphometry.formats.registry import FORMATS


@results_view(Role.MANAGER, Role.ANALYST, noted=False)
def page(request: HttpRequest, member: Member) -> HttpResponseBase:
    study = member.study
    if request.method == "POST":
        note_results_seen(member)
        return _export(request, member, ExportForm(request.POST))
    inputs = {entry.key: entry.kind for entry in study.protocol.inputs}
    read = Assignment.objects.filter(round__study=study, state=Assignment.State.SUBMITTED)
    context = {
        "has_results": read.exists() or study.model_versions.exists(),
        "tables": [t for t in TABLES.values() if t.name != "answers" or study.protocol.questions],
        "formats": [(format, format.losses(inputs)) for format in FORMATS.values()],
        "notes": study_notes(study),
        "form": ExportForm(),
        "exports": [
            (export, exporter_of(export).file_name)
            for export in member.exports.select_related("job").order_by("-pk")[:5]
            if member.is_manager or not export.images
        ],
        "release_form": ReleaseForm(
            prefix="release",
            initial=study.releases.values(*ReleaseForm.base_fields).order_by("version").last(),
        ),
        "release_job": study.jobs.filter(handler=RELEASE_JOB).order_by("pk").last(),
        "releases": study.releases.order_by("-version")[:100],
    }
    return TemplateResponse(request, "exchange/export.html", context)


@results_view(Role.MANAGER, Role.ANALYST)
def download(request: HttpRequest, member: Member, format: str) -> HttpResponseBase:
    """For links and scripts: the formats that are quick enough to stream."""
    form = ExportForm({"format": format, "content": request.GET.get("content")})
    if not form.is_valid() or _exporter(member, form).is_slow:
        raise Http404
    return _export(request, member, form)


@results_view(Role.MANAGER, Role.ANALYST)
def prepared(request: HttpRequest, member: Member, pk: int) -> FileResponse:
    return export_file(member=member, pk=pk)


def stream(exporter: Exporter) -> StreamingHttpResponse:
    name = exporter.file_name
    kind = "text/csv; charset=utf-8" if name.endswith(".csv") else guess_type(name)[0]
    headers = {"Content-Disposition": content_disposition_header(True, name)}
    return StreamingHttpResponse(
        exporter.chunks(), kind or "application/octet-stream", headers=headers
    )


def _exporter(member: Member, form: ExportForm) -> Exporter:
    data = form.cleaned_data
    return Exporter(
        member.study, data["format"], member, data["content"] or "readings", data["images"]
    )


def _export(request: HttpRequest, member: Member, form: ExportForm) -> HttpResponseBase:
    back: HttpResponse = redirect("exchange:export", member.study.slug)
    try:
        if not form.is_valid():
            raise InputError("Choose one of the formats on this page.")
        exporter = _exporter(member, form)
    except InputError as error:
        messages.error(request, str(error))
        return back
    audit.record(member.study, member, "study.exported", format=exporter.format_name)
    if not exporter.is_slow:
        return stream(exporter)
    request_export(member=member, exporter=exporter)
    return back
