from dataclasses import replace

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.template.response import TemplateResponse

from annotate.exchange import uploads
from annotate.exchange.erasure import delete_uploads
from annotate.exchange.forms import MatchForm, UploadForm
from annotate.exchange.incoming import Options
from annotate.jobs.models import Job
from annotate.studies.access import study_view
from annotate.studies.models import Member, Role
from annotate.studies.outcomes import refusal_shown_on


@study_view(Role.MANAGER)
def choose(request: HttpRequest, member: Member) -> HttpResponse:
    study = member.study
    form = UploadForm(request.POST, request.FILES) if request.method == "POST" else UploadForm()
    if form.is_valid():
        with refusal_shown_on(form):
            files = form.cleaned_data["labels"]
            upload = uploads.upload_readings(study=study, files=files, options=form.options())
            return redirect("exchange:upload", study.slug, upload.pk)
    context = {"form": form, "has_cases": study.cases.exists()}
    return TemplateResponse(request, "exchange/import.html", context)


@study_view(Role.MANAGER)
def preview(request: HttpRequest, member: Member, pk: int) -> HttpResponse:
    study = member.study
    upload = get_object_or_404(study.label_uploads.select_related("job"), pk=pk)
    busy = upload.job is not None and upload.job.is_active
    if request.method == "POST" and (busy or upload.imported):
        return redirect(request.path)
    if "discard" in request.POST:
        delete_uploads(study.label_uploads.filter(pk=pk))
        return redirect("exchange:import", study.slug)
    checked = upload.job is not None and upload.job.state == Job.State.DONE
    form = MatchForm(upload, request.POST if request.method == "POST" else None)
    if form.is_valid():
        options = form.options()
        # Only what the preview has shown is imported: any other choice is previewed first.
        as_shown = replace(options, replace=False) == replace(
            Options(**upload.options), replace=False
        )
        with refusal_shown_on(form):
            if "import" in request.POST and checked and as_shown:
                uploads.request_import(upload=upload, options=options, actor=member)
            else:
                uploads.request_preview(upload=upload, options=options)
            return redirect(request.path)
    context = {
        "upload": upload,
        "found": upload.preview,
        "form": form,
        "busy": busy,
        "checked": checked,
    }
    return TemplateResponse(request, "exchange/preview.html", context)
