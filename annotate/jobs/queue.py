"""Asking for background work."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial

from django.db import transaction
from django.utils import timezone

from annotate.accounts.models import User
from annotate.jobs.models import Job
from annotate.jobs.work import run_job
from annotate.studies.models import Study
from morphometry.errors import InputError

_own_jobs: ContextVar[list[int] | None] = ContextVar("own_jobs", default=None)


def enqueue(
    handler: str,
    *,
    title: str,
    study: Study | None = None,
    user: User | None = None,
    queue: Job.Queue = Job.Queue.GENERAL,
    **arguments: object,
) -> Job:
    """Have a worker call `handler(work, **arguments)` once the transaction commits.

    The handler is named, not imported, so that the web process never loads what it needs. It must
    be safe to run twice. Asking for a job that is already waiting gives that job.
    """
    identity = [handler, study and study.pk, user and user.pk, arguments]
    fingerprint = hashlib.sha256(json.dumps(identity, sort_keys=True).encode()).hexdigest()
    fields = {"handler": handler, "title": title, "study": study, "user": user, "queue": queue}
    job, created = Job.objects.get_or_create(
        fingerprint=fingerprint, state=Job.State.QUEUED, defaults={**fields, "arguments": arguments}
    )
    own_jobs = _own_jobs.get()
    if own_jobs is not None and queue == Job.Queue.GENERAL:
        own_jobs.append(job.pk)
    elif created:
        transaction.on_commit(partial(wake_worker, job), robust=True)
    return job


def wake_worker(job: Job) -> None:
    from annotate.site.celery import app

    app.send_task("annotate.jobs.tasks.run", args=[job.pk], queue=job.queue)


def cancel(job: Job) -> None:
    """Stop a job. A running one notices when it next reports progress, and commits nothing more."""
    active = Job.objects.filter(pk=job.pk, state__in=[Job.State.QUEUED, Job.State.RUNNING])
    active.update(state=Job.State.CANCELLED, claim=None, finished_at=timezone.now())


@contextmanager
def finishing_jobs() -> Iterator[None]:
    """Run, on leaving, the general jobs that were asked for inside. Commands need no worker."""
    own_jobs: list[int] = []
    token = _own_jobs.set(own_jobs)
    try:
        yield
    finally:
        for job_id in own_jobs:
            run_job(job_id)
        _own_jobs.reset(token)
    if failed := Job.objects.filter(pk__in=own_jobs, state=Job.State.FAILED).first():
        raise InputError(f"{failed.title} failed: {failed.message}")
