"""Asking for a study's report, and finding the one that was made."""

import io
import zipfile
from collections.abc import Iterable, Sequence

from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import Q
from typing_extensions import TypedDict

from annotate.analysis.erasure import delete_reports
from annotate.analysis.models import Change, Report
from annotate.jobs.queue import cancel, enqueue
from annotate.studies.models import Member, Study
from morphometry.errors import InputError

MAX_COMPARISONS = 10
PAGE = "page.html"
"""The stored body of the report's page."""

_OUTDATING_ACTIONS = r"^(cases?|model|protocol|readings?|round)\.|^member\.(unblinded|changed)|plan"


class Options(TypedDict, total=False):
    comparisons: Sequence[Sequence[Sequence[str]]]
    """Pairs of `[source, measurement]`."""
    subgroup: str
    """A key of the cases' metadata."""


class Choices(TypedDict):
    sources: list[tuple[str, str]]
    """Each one's label and role."""
    variables: list[str]


@transaction.atomic
def request_report(*, actor: Member, options: Options) -> Report:
    """Have a worker make the report. It replaces the study's last one when it is ready."""
    study = actor.study
    if len(options.get("comparisons", [])) > MAX_COMPARISONS:
        raise InputError(f"A report holds at most {MAX_COMPARISONS} comparisons.")
    unmade = study.reports.filter(made_at=None)
    for earlier in unmade.select_related("job"):
        if earlier.job:
            cancel(earlier.job)
    delete_reports(unmade)
    report = Report.objects.create(study=study, options=options)
    report.job = enqueue(
        "annotate.analysis.building.make_report",
        title="Making the report",
        study=study,
        user=actor.user,
        report_id=report.pk,
    )
    report.save(update_fields=["job"])
    return report


def latest_report(study: Study) -> Report | None:
    return study.reports.exclude(made_at=None).order_by("pk").last()


def is_outdated(report: Report) -> bool:
    """Whether anything that the report tells of has changed since it was begun."""
    since = Q(created_at__gt=report.started_at, action__regex=_OUTDATING_ACTIONS)
    return (
        report.outdated
        or Change.objects.filter(study=report.study_id).exists()
        or report.study.audit_events.filter(since).exists()
    )


def read_file(report: Report, name: str) -> bytes:
    with default_storage.open(f"{report.folder}/{name}") as file:
        return bytes(file.read())


def archive(report: Report) -> bytes:
    """All of a report's files as a ZIP."""
    return zipped((name, read_file(report, name)) for name in report.files)


def zipped(files: Iterable[tuple[str, bytes]]) -> bytes:
    target = io.BytesIO()
    with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as bundle:
        for name, content in files:
            packed = name.endswith((".png", ".xlsx"))
            bundle.writestr(name, content, zipfile.ZIP_STORED if packed else None)
    return target.getvalue()
