"""A worker process: Celery on one queue, for as long as there is work."""

import os
import sys
import threading
import time
from dataclasses import dataclass
from typing import NoReturn

from django.db import close_old_connections, connection
from django.db.models import Min, QuerySet
from django.utils import timezone

from annotate.jobs.models import Job
from annotate.jobs.priority import LOWEST, give_way
from annotate.jobs.waking import wake_worker
from annotate.jobs.work import Work, claim, perform
from annotate.site.celery import app
from annotate.site.outages import DATABASE_ERRORS
from annotate.site.prepared import Parameter, prepared

WATCH_SECONDS = 0.1
# Two long imports leave the other threads to reports, exports and measurements.
THREADS_PER_HANDLER = 2


@dataclass(frozen=True)
class Manner:
    threads: int
    niceness: int
    idle_seconds: float


MANNERS = {
    Job.Queue.GENERAL: Manner(threads=8, niceness=5, idle_seconds=45),
    Job.Queue.SUGGESTING: Manner(threads=1, niceness=10, idle_seconds=45),
    Job.Queue.TRAINING: Manner(threads=1, niceness=LOWEST, idle_seconds=10),
}


@prepared
def _oldest_of_each_kind(queue: Parameter, now: Parameter) -> QuerySet[Job, tuple[str, int]]:
    kinds = Job.objects.ready(now).filter(queue=queue).values("handler")
    return kinds.annotate(oldest=Min("pk")).order_by("oldest").values_list("handler", "oldest")


class Worker:
    def __init__(self, queue: Job.Queue) -> None:
        self.queue, self.manner = queue, MANNERS[queue]
        self.in_hand: list[str] = []
        self.busy_at = time.monotonic()
        self.lock = threading.Lock()

    def run(self) -> None:
        give_way(self.manner.niceness)

        @app.task(name="drain")
        def drain() -> None:
            self.drain()

        # Not sooner: two threads that import Celery's modules at once can deadlock.
        watcher = threading.Thread(target=self.watch, name="watch", daemon=True)
        app.WorkController(
            queues=[self.queue],
            ready_callback=lambda _: watcher.start(),
            pool_cls="threads",
            concurrency=self.manner.threads,
            without_gossip=True,
            without_heartbeat=True,
            without_mingle=True,
        ).start()

    def drain(self) -> None:
        """Run the queue's jobs, oldest first, until none is ready."""
        try:
            while work := self.take():
                try:
                    perform(work)
                finally:
                    with self.lock:
                        self.in_hand.remove(work.job.handler)
                        self.busy_at = time.monotonic()
        except DATABASE_ERRORS:
            connection.close()

    def take(self) -> Work | None:
        close_old_connections()
        with self.lock:
            while job_id := self.next_job():
                if work := claim(job_id):
                    self.in_hand.append(work.job.handler)
                    return work
        return None

    def next_job(self) -> int | None:
        for handler, job_id in _oldest_of_each_kind(self.queue.value, timezone.now()):
            if self.in_hand.count(handler) < THREADS_PER_HANDLER:
                return job_id
        return None

    def watch(self) -> NoReturn:
        """Wake a thread for jobs that were delayed or whose message was lost. Leave when idle."""
        self.busy_at = time.monotonic()
        while True:
            try:
                with self.lock:
                    if len(self.in_hand) < self.manner.threads and self.next_job():
                        wake_worker(self.queue)
                    if not self.in_hand and (
                        time.monotonic() - self.busy_at > self.manner.idle_seconds
                    ):
                        # Under the lock, so with no job in hand. Only exiting frees the memory.
                        sys.stderr.flush()
                        os._exit(0)
            except DATABASE_ERRORS:
                connection.close()
            time.sleep(WATCH_SECONDS)
