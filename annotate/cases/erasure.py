"""Removing what the storage holds of cases."""

from functools import partial

from django.db import transaction
from django.db.models import QuerySet

from annotate.cases.films import delete_files, files_in
from annotate.cases.models import Case


def forget_cases(cases: QuerySet[Case]) -> None:
    """Call in the transaction that deletes these cases, before it does.

    Their files go once it commits. Aliases and PACS identifiers go with the rows.
    """
    for case in cases.exclude(pixel_digest=None).only("study_id", "pixel_digest").iterator():
        transaction.on_commit(partial(_delete_folder, case.folder))


def _delete_folder(folder: str) -> None:
    delete_files([*files_in(folder), folder])
