"""Asking for measurements and consensus to be brought up to date."""

from django.db.models import QuerySet

from annotate.analysis.models import Consensus, Measurements
from annotate.cases.models import Case
from annotate.jobs.queue import enqueue
from annotate.studies.models import Study


def schedule_refresh(study: Study) -> None:
    """Call in the transaction that stores readings. Many calls share one job."""
    enqueue("annotate.analysis.derive.refresh", title="Computing measurements", study=study)


def invalidate(study: Study, cases: QuerySet[Case]) -> None:
    """Call in the transaction that changes these cases' calibration, protocol or parameters."""
    Measurements.objects.filter(reading__assignment__case__in=cases).delete()
    Consensus.objects.filter(case__in=cases).delete()
    schedule_refresh(study)
