from django.contrib import messages
from django.http import FileResponse, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.template.response import TemplateResponse
from django.views.decorators.http import require_POST

from annotate.accounts.models import User
from annotate.exchange.forms import ReleaseFileForm, ReleaseForm
from annotate.exchange.prepared import request_release
from annotate.exchange.release_import import upload_release
from annotate.exchange.views.exports import results_view
from annotate.studies import audit
from annotate.studies.models import Member, Role
from morphometry.errors import InputError


@results_view(Role.MANAGER)
@require_POST
def make(request: HttpRequest, member: Member) -> HttpResponse:
    form = ReleaseForm(request.POST, prefix="release")
    if form.is_valid():
        request_release(member=member, **form.cleaned_data)
    else:
        messages.error(request, "The description or the licence is too long.")
    return redirect("exchange:export", member.study.slug)


@results_view(Role.MANAGER, Role.ANALYST)
def download(request: HttpRequest, member: Member, version: int) -> FileResponse:
    release = get_object_or_404(member.study.releases, version=version, withdrawn_at=None)
    audit.record(member.study, member, "release.downloaded", version=version)
    return FileResponse(release.file.open("rb"), as_attachment=True, filename=release.file_name)


def open_release(request: HttpRequest) -> HttpResponse:
    assert isinstance(request.user, User)
    posted = request.method == "POST"
    form = ReleaseFileForm(request.POST, request.FILES) if posted else ReleaseFileForm()
    if form.is_valid():
        try:
            upload = upload_release(file=form.cleaned_data["file"], owner=request.user)
            return redirect("exchange:upload", upload.study.slug, upload.pk)
        except InputError as error:
            form.add_error("file", str(error))
    return TemplateResponse(request, "exchange/open_release.html", {"form": form})
