"""Putting back the jobs whose worker is gone, and forgetting old ones."""

from datetime import timedelta

import psutil
from django.db.models import Exists, F, ForeignObjectRel, Max, OuterRef
from django.utils import timezone

from annotate.jobs.models import Job
from annotate.jobs.work import HOST, another_attempt

STALE_AFTER = timedelta(seconds=60)
KEPT_FOR = timedelta(days=30)


def recover_jobs(*, trust_silence: bool = True) -> None:
    """Re-queue running jobs whose process has ended, or whose heartbeat has stopped.

    Silence proves nothing just after the machine slept or the database was away.
    """
    for job in Job.objects.running():
        assert job.pid
        assert job.heartbeat_at
        silent = trust_silence and job.heartbeat_at < timezone.now() - STALE_AFTER
        if silent or (job.host == HOST and not psutil.pid_exists(job.pid)):
            unchanged = Job.objects.running().filter(pk=job.pk, heartbeat_at=job.heartbeat_at)
            cause = "Its worker stopped, perhaps for lack of memory."
            unchanged.update(**another_attempt(job, cause))


def release_jobs(pids: list[int]) -> None:
    """Re-queue the jobs of workers that were stopped on purpose. That costs them no attempt."""
    held = Job.objects.running().filter(host=HOST, pid__in=pids)
    held.update(state=Job.State.QUEUED, claim=None, message="", attempts=F("attempts") - 1)


def prune_jobs() -> None:
    """Delete a batch of old jobs, but none that a row points to, nor a study's latest of a kind."""
    latest = Job.objects.exclude(study=None).values("study", "handler").annotate(last=Max("pk"))
    old = Job.objects.filter(finished_at__lt=timezone.now() - KEPT_FOR)
    old = old.exclude(pk__in=latest.values("last"))
    for relation in Job._meta.get_fields(include_hidden=True):
        if isinstance(relation, ForeignObjectRel):
            rows = relation.field.model._base_manager
            old = old.exclude(Exists(rows.filter(**{relation.field.name: OuterRef("pk")})))
    Job.objects.filter(pk__in=list(old.values_list("pk", flat=True)[:5000])).delete()
