"""Running a job: claim its row, call its handler, and record how it ended."""

import logging
import os
import socket
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import timedelta

from django.db import IntegrityError, connection, transaction
from django.db.models import F
from django.utils import timezone
from django.utils.module_loading import import_string

from annotate.jobs.models import Job
from annotate.site.outages import DATABASE_ERRORS, describe_outage
from annotate.studies.models import Study
from morphometry.errors import InputError
from morphometry.progress import Progress, silent

logger = logging.getLogger(__name__)

HOST = socket.gethostname()
HEARTBEAT_SECONDS = 10
MAX_ATTEMPTS = 5
PROGRESS_SECONDS = 0.25

# Threads that enter a package such as SciPy by different modules can deadlock on its imports.
_importing = threading.Lock()


class ClaimLostError(Exception):
    """The job was cancelled, or given to another worker."""


@dataclass
class Work:
    """A handler's hold on its job."""

    job: Job
    echo: Progress = silent
    _reported_at: float = float("-inf")

    @property
    def study(self) -> Study:
        assert self.job.study, "this handler needs a study"
        return self.job.study

    def progress(self, done: float, doing: str) -> None:
        """A `Progress` that shows on the job, and ends the handler if the job is cancelled.

        Call it as often as is convenient: it writes a few times a second at most.
        """
        self.echo(done, doing)
        if time.monotonic() - self._reported_at >= PROGRESS_SECONDS:
            self.update(progress=done, message=doing)
            self._reported_at = time.monotonic()

    @contextmanager
    def commit(self) -> Iterator[None]:
        """A transaction that begins only if the claim still stands, and holds it to the end."""
        with transaction.atomic():
            self.update()
            yield

    def update(self, **fields: object) -> None:
        claimed = Job.objects.filter(pk=self.job.pk, claim=self.job.claim)
        if not claimed.update(heartbeat_at=timezone.now(), **fields):
            raise ClaimLostError


def run_job(job_id: int, echo: Progress = silent) -> None:
    """Run a job now, unless it has been claimed or a twin of it is running."""
    if work := claim(job_id):
        work.echo = echo
        perform(work)


def claim(job_id: int) -> Work | None:
    token = uuid.uuid4()
    try:
        with transaction.atomic():
            Job.objects.filter(pk=job_id, state=Job.State.QUEUED).update(
                state=Job.State.RUNNING,
                claim=token,
                host=HOST,
                pid=os.getpid(),
                attempts=F("attempts") + 1,
                heartbeat_at=timezone.now(),
            )
    except IntegrityError:
        return None
    claimed = Job.objects.filter(pk=job_id, claim=token)
    job = claimed.select_related("study__protocol_version").first()
    return Work(job) if job else None


def perform(work: Work) -> None:
    job = work.job
    try:
        with _heartbeats(work):
            with _importing:
                handler = import_string(job.handler)
            result = handler(work, **job.arguments)
        _record(work, _ended(Job.State.DONE, "") | {"progress": 1, "result": result or {}})
    except ClaimLostError:
        pass
    except InputError as error:
        _record(work, _ended(Job.State.FAILED, str(error)))
    except Exception as error:
        logger.exception("Job %s (%s) failed", job.pk, job.handler)
        if outage := describe_outage(error):
            _record(work, another_attempt(job, outage, pause_seconds=2**job.attempts))
        else:
            message = f"An unexpected {type(error).__name__}; the server's log has the details."
            _record(work, _ended(Job.State.FAILED, message))
    except KeyboardInterrupt:
        _record(work, another_attempt(job, "Its command was interrupted."))
        raise


def another_attempt(job: Job, cause: str, *, pause_seconds: float = 0) -> dict[str, object]:
    """The fields that put an interrupted job back in its queue, or fail it for good."""
    if job.attempts >= MAX_ATTEMPTS:
        return _ended(Job.State.FAILED, f"{cause} It was tried {job.attempts} times.")
    return {
        "state": Job.State.QUEUED,
        "claim": None,
        "message": f"{cause} It will be tried again.",
        "due_at": timezone.now() + timedelta(seconds=pause_seconds),
    }


def _ended(state: Job.State, message: str) -> dict[str, object]:
    return {"state": state, "message": message, "finished_at": timezone.now()}


def _record(work: Work, fields: dict[str, object]) -> None:
    """Outlast a restart of the database. If it stays away, the sweep will find the job."""
    for _ in range(30):
        try:
            with suppress(ClaimLostError):
                work.update(**fields)
            return
        except DATABASE_ERRORS:
            connection.close()
            time.sleep(1)


@contextmanager
def _heartbeats(work: Work) -> Iterator[None]:
    """Show that the job is alive, however long its handler goes without reporting progress."""
    ended = threading.Event()

    def beat() -> None:
        while not ended.wait(HEARTBEAT_SECONDS):
            with suppress(ClaimLostError, *DATABASE_ERRORS):
                work.update()
            connection.close()

    threading.Thread(target=beat, name="heartbeat", daemon=True).start()
    try:
        yield
    finally:
        ended.set()
