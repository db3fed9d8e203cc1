"""Removing reports. Measurements and consensus go with their case, by cascade."""

from functools import partial

from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import QuerySet

from annotate.analysis.models import Report
from annotate.cases.models import Case
from annotate.site.storage import stored_files
from annotate.studies.models import Study


def forget_cases(study: Study, cases: QuerySet[Case]) -> None:
    """Delete the study's reports: any of them may show these cases' values, or their film."""
    delete_reports(study.reports.all())


def delete_reports(reports: QuerySet[Report]) -> None:
    """Delete reports, and their files once that is committed."""
    folders = [report.folder for report in reports]
    reports.delete()
    transaction.on_commit(partial(delete_folders, folders))


def delete_folders(folders: list[str]) -> None:
    for folder in folders:
        for name in list(stored_files(folder)):
            default_storage.delete(name)
