from django.contrib import messages
from django.http import FileResponse, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.urls import reverse
from django.views.decorators.http import require_POST

from annotate.exchange.forms import ReleaseFileForm, ReleaseForm
from annotate.exchange.prepared import release_file, request_release
from annotate.exchange.release_import import upload_release
from annotate.studies.access import results_view, signed_in
from annotate.studies.models import Member, Role
from annotate.studies.outcomes import refusal_shown_on


@results_view(Role.MANAGER)
@require_POST
def make(request: HttpRequest, member: Member) -> HttpResponse:
    form = ReleaseForm(request.POST, prefix="release")
    page = reverse("exchange:export", args=[member.study.slug])
    if not form.is_valid():
        messages.error(request, "The description or the licence is too long.")
        return redirect(page)
    request_release(member=member, **form.cleaned_data)
    return redirect(f"{page}#releases")


@results_view(Role.MANAGER, Role.ANALYST)
def download(request: HttpRequest, member: Member, version: int) -> FileResponse:
    return release_file(member=member, version=version)


def open_release(request: HttpRequest) -> HttpResponse:
    posted = request.method == "POST"
    form = ReleaseFileForm(request.POST, request.FILES) if posted else ReleaseFileForm()
    if form.is_valid():
        with refusal_shown_on(form):
            upload = upload_release(file=form.cleaned_data["file"], owner=signed_in(request))
            return redirect("exchange:upload", upload.study.slug, upload.pk)
    return TemplateResponse(request, "exchange/open_release.html", {"form": form})
