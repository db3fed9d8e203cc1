"""Asking for measurements and consensus to be brought up to date."""

from django.db.models import QuerySet

from annotate.analysis.models import Change, Consensus, Measurements
from annotate.cases.models import Case
from annotate.jobs.queue import enqueue
from annotate.studies.models import Study

BURST_SECONDS = 1
"""The job waits this long, so that one run serves every save in that time."""


def schedule_refresh(study: Study, case_id: int | None = None) -> None:
    """Call in the transaction that stores readings. Many calls share one job.

    Without `case_id` the job searches the whole study for readings that are not measured yet.
    """
    Change.objects.create(study=study, case_id=case_id)
    _enqueue(study)


def invalidate(study: Study, cases: QuerySet[Case]) -> None:
    """Call in the transaction that changes these cases' calibration, protocol or parameters."""
    Change.objects.bulk_create(
        Change(study=study, case_id=pk) for pk in cases.values_list("pk", flat=True)
    )
    Measurements.objects.filter(reading__assignment__case__in=cases).delete()
    Consensus.objects.filter(case__in=cases).delete()
    _enqueue(study)


def _enqueue(study: Study) -> None:
    enqueue(
        "annotate.analysis.derive.refresh",
        title="Computing measurements",
        study=study,
        delay=BURST_SECONDS,
    )
