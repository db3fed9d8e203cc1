"""Label files from a browser: kept in the storage, previewed by one job, imported by another."""

import secrets
from collections.abc import Iterator, Sequence
from dataclasses import asdict

from django.core.files.storage import default_storage
from django.core.files.uploadedfile import UploadedFile
from django.db import transaction

from annotate.exchange.erasure import delete_on_commit
from annotate.exchange.importing import import_readings, preview_readings
from annotate.exchange.incoming import Options
from annotate.exchange.models import Upload
from annotate.jobs.queue import enqueue
from annotate.jobs.work import Work
from annotate.studies.models import Member, Study
from morphometry.errors import InputError
from morphometry.formats.files import File
from morphometry.formats.labels import is_image
from morphometry.imaging.limits import check_file_size

UNKNOWN_SHOWN = 100
"""Of each kind. More than this are a fault in the file, not something to match by hand."""


def upload_readings(
    *, study: Study, files: "Sequence[UploadedFile[bytes]]", options: Options
) -> Upload:
    """Keep the files that may hold labels, and ask for their preview."""
    study.require_unlocked()
    labels = []
    for file in files:
        if not is_image(File(file.name or "", file.read(1024))):
            labels.append(file)
            try:
                check_file_size(file.size or 0)
            except InputError as error:
                raise InputError(f"{file.name}: {error}.") from None
    if not labels:
        raise InputError("These are images. Add images on the Cases page, and their labels here.")
    upload = keep_files(study, labels)
    request_preview(upload=upload, options=options)
    return upload


def keep_files(study: Study, files: "Sequence[UploadedFile[bytes]]") -> Upload:
    """Under names of ours, since a file's own may be a patient's."""
    stored = [
        (file.name, default_storage.save(f"{study.folder}/uploads/{secrets.token_hex(8)}", file))
        for file in files
    ]
    return study.label_uploads.create(files=stored)


@transaction.atomic
def request_preview(*, upload: Upload, options: Options) -> None:
    upload.options = asdict(options)
    upload.job = enqueue(
        f"{__name__}.preview", title="Checking the files", study=upload.study, upload_id=upload.pk
    )
    upload.save(update_fields=["options", "job"])


@transaction.atomic
def request_import(*, upload: Upload, options: Options, actor: Member) -> None:
    upload.study.require_unlocked()
    upload.options = asdict(options)
    upload.job = enqueue(
        f"{__name__}.store",
        title="Importing",
        study=upload.study,
        upload_id=upload.pk,
        actor_id=actor.pk,
    )
    upload.save(update_fields=["options", "job"])


def preview(work: Work, upload_id: int) -> None:
    upload = waiting_upload(upload_id)
    options = Options(**upload.options)
    summary = preview_readings(
        study=work.study, files=_files(upload), options=options, progress=work.progress
    )
    shown = [
        entry._asdict()
        for kind in dict.fromkeys(entry.kind for entry in summary.unknown)
        for entry in [entry for entry in summary.unknown if entry.kind == kind][:UNKNOWN_SHOWN]
    ]
    found = asdict(summary) | {"unknown": shown, "unknown_count": len(summary.unknown)}
    # PostgreSQL keeps the order of a list, but not that of an object's keys.
    found["readers"] = list(summary.readers.items())
    with work.commit():
        Upload.objects.filter(pk=upload.pk).update(preview=found)


def store(work: Work, upload_id: int, actor_id: int) -> None:
    upload = waiting_upload(upload_id)
    summary = import_readings(
        study=work.study,
        files=_files(upload),
        options=Options(**upload.options),
        actor=work.study.members.get(pk=actor_id),
        progress=work.progress,
    )
    finish(work, upload, str(summary), summary.notes)


def waiting_upload(upload_id: int) -> Upload:
    if upload := Upload.objects.filter(pk=upload_id, imported=False).first():
        return upload
    raise InputError("These files are no longer here. Upload them again.")


def finish(work: Work, upload: Upload, outcome: str, notes: Sequence[str]) -> None:
    with work.commit():
        done = {"outcome": outcome, "notes": notes}
        Upload.objects.filter(pk=upload.pk).update(imported=True, files=[], preview=done)
        delete_on_commit(stored for _, stored in upload.files)


def _files(upload: Upload) -> Iterator[tuple[File, bool]]:
    for name, stored in upload.files:
        with default_storage.open(stored) as file:
            yield File(name, file.read()), len(upload.files) == 1
