"""Exports and releases that a job makes, for a member to fetch."""

import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from tempfile import TemporaryFile
from typing import cast

from django.core.exceptions import PermissionDenied
from django.core.files import File
from django.core.files.storage import default_storage
from django.db import transaction
from django.http import FileResponse
from django.shortcuts import get_object_or_404

from annotate.exchange.exporting import Exporter
from annotate.exchange.models import Export
from annotate.exchange.selection import Content
from annotate.jobs.models import Job
from annotate.jobs.queue import enqueue
from annotate.jobs.work import Work
from annotate.studies import audit
from annotate.studies.models import Member, Study
from morphometry.errors import InputError

RELEASE_JOB = "annotate.exchange.releases.make"
_GONE = "The export was cancelled, because a case was erased or blacked out. Ask for it again."


@transaction.atomic
def request_export(*, member: Member, exporter: Exporter) -> Export:
    export = member.exports.create(
        format=exporter.format_name, content=exporter.content, images=exporter.images
    )
    export.job = enqueue(
        f"{__name__}.prepare",
        title=f"Exporting: {exporter.format.title}",
        study=member.study,
        export_id=export.pk,
    )
    export.save(update_fields=["job"])
    return export


def exporter_of(export: Export) -> Exporter:
    member = export.member
    return Exporter(
        member.study, export.format, member, cast(Content, export.content), export.images
    )


def export_file(*, member: Member, pk: int) -> FileResponse:
    ready = member.exports.exclude(file="")
    export = get_object_or_404(ready if member.is_manager else ready.filter(images=False), pk=pk)
    name = exporter_of(export).file_name
    return FileResponse(export.file.open("rb"), as_attachment=True, filename=name)


def prepare(work: Work, export_id: int) -> None:
    waiting = Export.objects.filter(pk=export_id)
    if not (export := waiting.first()):
        raise InputError(_GONE)
    exporter = exporter_of(export)
    exporter.progress = work.progress
    with saved(work.study, "exports", exporter.chunks()) as name, work.commit():
        if not waiting.update(file=name):
            raise InputError(_GONE)


@contextmanager
def saved(study: Study, folder: str, chunks: Iterable[bytes]) -> Iterator[str]:
    """Put a file in the storage and give its name. If the block fails, the file goes again."""
    with TemporaryFile() as file:
        file.writelines(chunks)
        name = default_storage.save(f"{study.folder}/{folder}/{secrets.token_hex(8)}", File(file))
    try:
        yield name
    except BaseException:
        default_storage.delete(name)
        raise


def request_release(
    *, member: Member, images: bool, description: str = "", licence: str = ""
) -> Job:
    return enqueue(
        RELEASE_JOB,
        title="Making the release",
        study=member.study,
        actor_id=member.pk,
        images=images,
        description=description,
        licence=licence,
    )


def release_file(*, member: Member, version: int) -> FileResponse:
    release = get_object_or_404(member.study.releases, version=version, withdrawn_at=None)
    if release.images and not member.is_manager:
        raise PermissionDenied("Only a manager can download a release that has images.")
    audit.record(member.study, member, "release.downloaded", version=version)
    return FileResponse(release.file.open("rb"), as_attachment=True, filename=release.file_name)
