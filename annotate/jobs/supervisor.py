"""Starting workers when their queues have work, and looking after the jobs between them."""

import logging
import multiprocessing
import threading
import time
from collections.abc import Collection
from contextlib import suppress
from datetime import timedelta
from multiprocessing.process import BaseProcess
from pathlib import Path

from django.db import connection
from django.db.models import QuerySet
from django.utils import timezone

from annotate.jobs.models import Job
from annotate.jobs.queue import enqueue
from annotate.jobs.sweep import STALE_AFTER, recover_jobs, release_jobs
from annotate.site.children import run_worker
from annotate.site.outages import DATABASE_ERRORS
from annotate.site.prepared import Parameter, prepared

logger = logging.getLogger(__name__)

TICK_SECONDS = 0.1
SWEEP_SECONDS = 2
FIRST_CHORES_SECONDS = 300
CHORES_SECONDS = 1800
# A worker takes a moment to start, so it does that while its first job is not yet due.
HEAD_START = timedelta(seconds=5)


@prepared
def _queues_with_work(by: Parameter) -> QuerySet[Job, str]:
    waiting = Job.objects.filter(state=Job.State.QUEUED, due_at__lte=by)
    return waiting.values_list("queue", flat=True).distinct()


class Supervisor:
    """Holds at most one worker process per queue. Workers leave by themselves when idle."""

    def __init__(self, queues: Collection[str], alive_file: Path | None = None) -> None:
        self.queues, self.alive_file = queues, alive_file
        self.workers: dict[str, BaseProcess] = {}
        self.stopping = threading.Event()
        self.started_at: dict[str, float] = {}
        self.swept_at = self.attentive_since = 0.0
        self.chores_due_at = time.time() + FIRST_CHORES_SECONDS

    def run(self) -> None:
        """Supervise until `stopping` is set, then stop the workers and hand their jobs back."""
        failing = False
        while not self.stopping.wait(TICK_SECONDS):
            try:
                self.tick()
                failing = False
            except Exception:
                # Nothing may end this loop, or no job would ever run again.
                if not failing:
                    logger.exception("Jobs are waiting")
                failing = True
                connection.close()
        for worker in self.workers.values():
            worker.kill()
            worker.join()
        with suppress(*DATABASE_ERRORS):
            release_jobs([worker.pid for worker in self.workers.values() if worker.pid])

    def tick(self) -> None:
        now = time.time()
        for queue, worker in list(self.workers.items()):
            if not worker.is_alive():
                del self.workers[queue]
                if worker.exitcode:
                    logger.warning("The %s worker ended with status %s.", queue, worker.exitcode)
        if now - self.swept_at > SWEEP_SECONDS:
            if now - self.swept_at > 5 * SWEEP_SECONDS:
                self.attentive_since = now
            recover_jobs(trust_silence=now - self.attentive_since > STALE_AFTER.total_seconds() / 2)
            self.swept_at = now
            if self.alive_file:
                self.alive_file.touch()
        unattended = set(self.queues) - set(self.workers)
        for queue in unattended and unattended & set(
            _queues_with_work(timezone.now() + HEAD_START)
        ):
            # A worker that cannot even start must not take the whole processor trying.
            if now - self.started_at.get(queue, 0) > SWEEP_SECONDS:
                self.start_worker(queue)
        if now > self.chores_due_at and Job.Queue.GENERAL in self.queues:
            enqueue("annotate.jobs.chores.tidy_up", title="Tidying up", delay=1)
            self.chores_due_at = now + CHORES_SECONDS

    def start_worker(self, queue: str) -> None:
        worker = multiprocessing.get_context("spawn").Process(target=run_worker, args=[queue])
        worker.start()
        self.workers[queue], self.started_at[queue] = worker, time.time()
