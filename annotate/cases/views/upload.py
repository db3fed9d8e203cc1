"""The requests behind the drop zone, in the order that frontend/cases/uploader.js makes them.

Files are imported in the request that brings them, not by a job, so that a file with a patient's
identifiers in it is never stored.
"""

import json
from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial, wraps
from typing import Annotated, Any

from django.http import HttpRequest, HttpResponseBase, JsonResponse, StreamingHttpResponse
from django.urls import reverse
from django.views.decorators.http import require_POST
from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from annotate.cases import disk, names
from annotate.cases.forms import UploadForm
from annotate.cases.importing import Importer, already_imported, uploaded_sources
from annotate.studies.access import StudyView, View, study_view
from annotate.studies.models import Member, Role
from morphometry.errors import InputError
from morphometry.imaging import limits
from morphometry.imaging.sources import COMPANION, is_archive

MAX_LISTING_BYTES = 32 * limits.MEGABYTE


class Listed(BaseModel):
    """What the browser says of a file."""

    path: Annotated[str, Field(min_length=1, max_length=4096)]
    origin: Annotated[str, Field(max_length=4096)] = ""
    size: Annotated[int, Field(ge=0, le=2**50)] = 0
    repeated: bool = False
    digest: Annotated[str, Field(pattern="^[0-9a-f]{0,64}$")] = ""


def _upload_step(view: StudyView) -> View:
    """A manager's POST with a `listing` of files, answered with an `error` for bad input."""

    @wraps(view)
    def step(request: HttpRequest, member: Member, **kwargs: Any) -> HttpResponseBase:
        try:
            member.study.require_unlocked()
            return view(request, member, _listing(request))
        except InputError as error:
            return JsonResponse({"error": str(error)}, status=400)

    return study_view(Role.MANAGER)(require_POST(step))


def _listing(request: HttpRequest) -> list[Listed]:
    # Sent as a file, since a large folder's listing is longer than Django lets a field be.
    listing = request.FILES.get("listing")
    if listing and (listing.size or 0) > MAX_LISTING_BYTES:
        raise InputError("These are too many files at once. Add them a folder at a time.")
    try:
        return TypeAdapter(list[Listed]).validate_json(listing.read() if listing else b"")
    except ValidationError:
        raise InputError("The list of files is damaged. Reload the page.") from None


@_upload_step
def plan(request: HttpRequest, member: Member, listing: list[Listed]) -> JsonResponse:
    """Which files to leave out, which share a name, and which to send for an estimate."""
    skipped = [len(listing) > 1 and bool(COMPANION.search(file.path)) for file in listing]
    loose = [n for n, file in enumerate(listing) if not skipped[n] and not is_archive(file.path)]
    stems = names.repeated_stems(listing[n].path for n in loose)
    return JsonResponse(
        {
            "skipped": skipped,
            "repeated": [names.stem(file.path) in stems for file in listing],
            "samples": [loose[n] for n in disk.choose_samples([listing[n].size for n in loose])],
            "limit": limits.MAX_FILE_BYTES,
        }
    )


@_upload_step
def estimate(request: HttpRequest, member: Member, listing: list[Listed]) -> JsonResponse:
    with ExitStack() as archives:
        files = [(str(file.name), file) for file in request.FILES.getlist("files")]
        samples = uploaded_sources(files, archives)[: disk.SAMPLES]
        total = sum(file.size for file in listing)
        return JsonResponse({"note": disk.estimate(member.study, samples, total)})


@_upload_step
def known(request: HttpRequest, member: Member, listing: list[Listed]) -> JsonResponse:
    """Which of a batch are in already, so that an interrupted upload need not send them again."""
    if len(listing) > 100:
        raise InputError("Ask about 100 files at most.")
    candidates = (names.candidates(f.path, f.origin, repeated=f.repeated) for f in listing)
    cases = map(partial(already_imported, member.study), (f.digest for f in listing), candidates)
    return JsonResponse({"known": [case is not None for case in cases]})


@_upload_step
def upload(request: HttpRequest, member: Member, listing: list[Listed]) -> StreamingHttpResponse:
    """Import a batch. The reply has a line of JSON for each file, sent as that file is done."""
    form, files = UploadForm(request.POST), request.FILES.getlist("files")
    if not form.is_valid():
        raise InputError(str(next(iter(form.errors.values()))[0]))
    if not files or len(files) != len(listing):
        raise InputError("Some of the files did not arrive. Add them again.")
    repeated = [names.stem(file.path) for file in listing if file.repeated]
    importer = Importer(member.study, member, **form.cleaned_data, repeated=repeated)

    def lines() -> Iterator[dict[str, object]]:
        with ExitStack() as archives:
            paths = (file.path for file in listing)
            sources = uploaded_sources(zip(paths, files, strict=True), archives, listing[0].origin)
            try:
                yield {"total": len(sources), "note": disk.check_sources(member.study, sources)}
                for path, status, message, case, frames in importer.run(sources):
                    url = case and reverse("cases:detail", args=[member.study.slug, case.pk])
                    outcome = {"path": path, "status": status, "message": message}
                    yield {**outcome, "url": url, "frames": frames}
            except InputError as error:
                yield {"error": str(error)}

    return StreamingHttpResponse(
        (json.dumps(line) + "\n" for line in lines()),
        content_type="application/x-ndjson",
        headers={"X-Accel-Buffering": "no"},
    )
