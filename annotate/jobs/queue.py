"""Asking for background work."""

import hashlib
import json
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from datetime import timedelta
from functools import partial

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from annotate.accounts.models import User
from annotate.jobs.models import Job
from annotate.jobs.sweep import recover_jobs
from annotate.jobs.waking import wake_worker
from annotate.jobs.work import run_job
from annotate.site.prepared import Parameter, prepared
from annotate.studies.models import Study
from morphometry.errors import InputError
from morphometry.progress import Progress, silent

_own_jobs: ContextVar[list[int] | None] = ContextVar("own_jobs", default=None)


@prepared
def _waiting_twin(fingerprint: Parameter) -> QuerySet[Job]:
    """The lock keeps workers off the twin until they can see what the caller's transaction wrote.

    A twin that another transaction holds is passed over, so that nobody waits here.
    """
    twins = Job.objects.filter(fingerprint=fingerprint, state=Job.State.QUEUED)
    return twins.select_for_update(skip_locked=True).order_by("pk")[:1]


@transaction.atomic(savepoint=False)
def enqueue(
    handler: str,
    *,
    title: str,
    study: Study | None = None,
    user: User | None = None,
    queue: Job.Queue = Job.Queue.GENERAL,
    delay: float = 0,
    **arguments: object,
) -> Job:
    """Have a worker call `handler(work, **arguments)` once the transaction commits.

    The handler is named, not imported, so that the web process never loads what it needs. It must
    be safe to run twice. Asking for a job that is already waiting gives that job, and twins never
    run at once. A `delay` in seconds lets one job serve all who ask for it in that time.
    """
    identity = [handler, study and study.pk, user and user.pk, arguments]
    fingerprint = hashlib.sha256(json.dumps(identity, sort_keys=True).encode()).hexdigest()
    due_at = timezone.now() + timedelta(seconds=delay)
    job = _waiting_twin.first(fingerprint)
    if job is None:
        job = Job.objects.create(
            handler=handler,
            arguments=arguments,
            fingerprint=fingerprint,
            title=title,
            study=study,
            user=user,
            queue=queue,
            due_at=due_at,
        )
    elif not job.attempts and job.due_at > due_at:
        job.due_at = due_at
        job.save(update_fields=["due_at"])

    own_jobs = _own_jobs.get()
    if own_jobs is not None and queue == Job.Queue.GENERAL:
        own_jobs.append(job.pk)
    elif own_jobs is None and not delay:
        # A delayed job needs no message: workers and their supervisor watch for jobs falling due.
        transaction.on_commit(partial(wake_worker, queue))
    return job


def cancel(job: Job) -> None:
    """Stop a job. A running one notices when it next reports progress, and commits nothing more."""
    active = Job.objects.active().filter(pk=job.pk)
    active.update(state=Job.State.CANCELLED, claim=None, finished_at=timezone.now())


def finish(job_id: int, progress: Progress = silent) -> None:
    """For a command: see a job to its end, whoever runs it. Ctrl+C cancels it."""
    try:
        _see_through(job_id, progress)
    except KeyboardInterrupt:
        cancel(Job.objects.get(pk=job_id))
        raise


@contextmanager
def finishing_jobs(
    bar: Callable[[], AbstractContextManager[Progress]] = lambda: nullcontext(silent),
) -> Iterator[None]:
    """Finish, on leaving, the general jobs that were asked for inside. Commands need no worker."""
    own_jobs: list[int] = []
    token = _own_jobs.set(own_jobs)
    try:
        yield
    except KeyboardInterrupt:
        own_jobs.clear()
        raise
    finally:
        # What was stored before an error needs its derived values too. Jobs may add to the list.
        try:
            with bar() if own_jobs else nullcontext(silent) as progress:
                for job_id in own_jobs:
                    _see_through(job_id, progress)
        finally:
            _own_jobs.reset(token)
    if failed := Job.objects.filter(pk__in=set(own_jobs), state=Job.State.FAILED).first():
        raise InputError(f"{failed.title} failed: {failed.message}")


def _see_through(job_id: int, progress: Progress) -> None:
    """Run a job here, or wait for the worker that took it and take over if that worker dies."""
    active = Job.objects.active().filter(pk=job_id)
    while job := active.first():
        progress(job.progress, job.message or job.title)
        if job.state == Job.State.QUEUED and (not job.attempts or job.due_at <= timezone.now()):
            run_job(job_id, progress)
        if active.exists():
            time.sleep(0.1)
            recover_jobs()
