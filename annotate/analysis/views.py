from pathlib import PurePosixPath

from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect
from django.template.response import TemplateResponse
from django.utils.http import content_disposition_header
from django.utils.safestring import mark_safe
from django.views.decorators.http import require_GET, require_http_methods

from annotate.analysis import reports
from annotate.analysis.forms import OptionsForm, SheetForm
from annotate.analysis.models import Report
from annotate.reading.models import Reading
from annotate.studies.access import results_view
from annotate.studies.blinding import note_results_seen
from annotate.studies.models import Member, Role
from morphometry.errors import InputError
from morphometry.formats.files import File

ARCHIVE = "report.zip"
MEDIA_TYPES = {
    ".html": "text/html; charset=utf-8",
    ".json": "application/json",
    ".png": "image/png",
    ".svg": "image/svg+xml",
    ".xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    ".zip": "application/zip",
}
# The printable file and the figures carry their own styles, and may do nothing else.
_FILE_POLICY = (
    "default-src 'none'; style-src 'unsafe-inline'; img-src data:; frame-ancestors 'none'"
)


@require_http_methods(["GET", "POST"])
@results_view(Role.MANAGER, Role.ANALYST, noted=False)
def report(request: HttpRequest, member: Member) -> HttpResponseBase:
    study = member.study
    latest = reports.latest_report(study)
    chosen = request.POST if "options" in request.POST else None
    form = OptionsForm(chosen, report=latest) if latest else None
    if request.method == "POST":
        try:
            if form and form.is_valid():
                reports.request_report(actor=member, options=form.options())
            elif not (form and chosen):
                reports.request_report(actor=member, options=latest.options if latest else {})
        except InputError as error:
            assert form
            form.add_error(None, str(error))
        if not (form and form.errors):
            return redirect("analysis:report", study.slug)
    pending = study.reports.filter(made_at=None).select_related("job").order_by("pk").last()
    context: dict[str, object] = {"report": latest, "form": form, "job": pending and pending.job}
    if latest:
        note_results_seen(member)
        body = mark_safe(reports.read_file(latest, reports.PAGE).decode())
        context |= {"body": body, "outdated": reports.is_outdated(latest)}
    else:
        context["has_readings"] = Reading.objects.counted(study).exists()
    return TemplateResponse(request, "analysis/report.html", context)


@require_GET
@results_view(Role.MANAGER, Role.ANALYST)
def report_file(request: HttpRequest, member: Member, pk: int, name: str) -> HttpResponseBase:
    made = get_object_or_404(member.study.reports.exclude(made_at=None), pk=pk)
    return file_response(made, name)


def file_response(made: Report, name: str) -> HttpResponse:
    """One of a report's files, or all of them as `ARCHIVE`. Callers check access."""
    if name != ARCHIVE and name not in made.files:
        raise Http404
    content = reports.archive(made) if name == ARCHIVE else reports.read_file(made, name)
    path = PurePosixPath(name)
    saved_as = content_disposition_header(False, f"{made.study.slug}-{path.name}")
    headers = {
        "Content-Disposition": saved_as,
        "Content-Security-Policy": _FILE_POLICY,
    }
    return HttpResponse(content, MEDIA_TYPES[path.suffix], headers=headers)


@require_http_methods(["GET", "POST"])
def agreement(request: HttpRequest) -> HttpResponseBase:
    form = SheetForm(request.POST, request.FILES) if request.method == "POST" else SheetForm()
    context: dict[str, object] = {"form": form}
    if form.is_valid():
        try:
            context |= _sheet_report(form)
        except InputError as error:
            form.add_error("table", str(error))
    return TemplateResponse(request, "analysis/agreement.html", context)


def _sheet_report(form: SheetForm) -> dict[str, object]:
    """Worked out in the request, so that nothing of the table is ever stored."""
    from annotate.analysis.rendering import data_url, draw
    from annotate.analysis.sheets import analyse_sheet
    from morphometry.agreement.report.reliability import sheet_sections
    from morphometry.agreement.serialise import to_json

    data = form.cleaned_data
    results, notes = analyse_sheet(
        File(data["table"].name, data["table"].read()),
        unit=data["unit"],
        tolerances=[] if data["tolerance"] is None else [data["tolerance"]],
        thresholds=[] if data["threshold"] is None else [data["threshold"]],
        classes=data["classes"],
        while_waiting=True,
    )
    rendition = draw("Agreement", sheet_sections(list(results.values()), notes))
    files = {"statistics.json": to_json({"measurements": results}), **rendition.files()}
    downloads = {
        "Printable report": ("report.html", files["report.html"]),
        "Tables": ("tables.xlsx", files["tables.xlsx"]),
        "Everything, with figures": (ARCHIVE, reports.zipped(files.items())),
    }
    return {
        "body": rendition.body(),
        "downloads": [
            (label, name, data_url(content, "application/octet-stream"))
            for label, (name, content) in downloads.items()
        ],
    }
