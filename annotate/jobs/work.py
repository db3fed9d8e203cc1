"""Running a job: claim its row, call its handler, and record how it ended."""

import logging
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from django.db import transaction
from django.db.models import F
from django.utils import timezone
from django.utils.module_loading import import_string

from annotate.jobs.models import Job
from annotate.studies.models import Study
from morphometry.errors import InputError

logger = logging.getLogger(__name__)


class ClaimLostError(Exception):
    """The job was cancelled, or given to another worker."""


@dataclass(frozen=True)
class Work:
    """A handler's hold on its job."""

    job: Job

    @property
    def study(self) -> Study:
        assert self.job.study, "this handler needs a study"
        return self.job.study

    def progress(self, done: float, doing: str) -> None:
        """A `Progress` that shows on the job, and ends the handler if the job is cancelled."""
        self.update(progress=done, message=doing)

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


def run_job(job_id: int) -> None:
    """Run a job, unless another worker has claimed it."""
    claimed = Job.objects.filter(pk=job_id, state=Job.State.QUEUED).update(
        state=Job.State.RUNNING,
        claim=uuid.uuid4(),
        attempts=F("attempts") + 1,
        heartbeat_at=timezone.now(),
    )
    if not claimed:
        return
    work = Work(Job.objects.select_related("study__protocol_version").get(pk=job_id))
    try:
        result = import_string(work.job.handler)(work, **work.job.arguments)
        ending = {"state": Job.State.DONE, "progress": 1, "message": "", "result": result or {}}
    except ClaimLostError:
        return
    except InputError as error:
        ending = {"state": Job.State.FAILED, "message": str(error)}
    except Exception as error:
        logger.exception("Job %s failed", job_id)
        message = f"An unexpected {type(error).__name__}; the server's log has the details."
        ending = {"state": Job.State.FAILED, "message": message}
    Job.objects.filter(pk=job_id, claim=work.job.claim).update(finished_at=timezone.now(), **ending)
