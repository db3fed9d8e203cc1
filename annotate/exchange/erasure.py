"""Removing the files that hold an erased patient's data."""

from collections.abc import Iterable
from functools import partial

from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import Min, QuerySet
from django.utils import timezone

from annotate.cases.models import Case
from annotate.exchange.models import Export, Release, Upload
from annotate.studies import audit
from annotate.studies.models import Study


def forget_cases(study: Study, cases: QuerySet[Case]) -> None:
    """Withdraw the releases that hold these cases, and delete the study's exports and uploads."""
    _withdraw(study.releases.all(), cases)
    delete_exports(Export.objects.filter(member__study=study))
    delete_uploads(study.label_uploads.all())


def forget_images(study: Study, cases: QuerySet[Case]) -> None:
    """The same for only the releases and exports with images, when a film is blacked out."""
    _withdraw(study.releases.filter(images=True), cases)
    delete_exports(Export.objects.filter(member__study=study, images=True))


def _withdraw(releases: QuerySet[Release], cases: QuerySet[Case]) -> None:
    first = cases.aggregate(first=Min("pk"))["first"]
    for release in releases.filter(last_case_id__gte=first, withdrawn_at=None) if first else []:
        delete_on_commit([release.file.name])
        release.file, release.withdrawn_at = "", timezone.now()
        release.save(update_fields=["file", "withdrawn_at"])
        audit.record(release.study, None, "release.withdrawn", version=release.version)


def delete_exports(exports: QuerySet[Export]) -> None:
    delete_on_commit(exports.values_list("file", flat=True))
    exports.delete()


def delete_uploads(uploads: QuerySet[Upload]) -> None:
    delete_on_commit(stored for upload in uploads for _, stored in upload.files)
    uploads.delete()


def delete_on_commit(names: Iterable[str | None]) -> None:
    for name in filter(None, names):
        transaction.on_commit(partial(default_storage.delete, name), robust=True)
