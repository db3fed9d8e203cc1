"""Handlers for jobs that the tests enqueue."""

import errno
import os
import time
from pathlib import Path

from annotate.jobs.queue import cancel, enqueue
from morphometry.errors import InputError


def add(work, a, b):
    return {"sum": a + b}


def refuse(work):
    raise InputError("Row 3 has no case.")


def crash(work):
    raise ValueError("Doe^Jane")


def fill_disk(work):
    raise OSError(errno.ENOSPC, "No space left on device")


def ask_for_another(work):
    enqueue(f"{__name__}.add", title="Adding", a=1, b=1)


def rename_after_cancelling(work):
    cancel(work.job)
    with work.commit():
        work.study.name = "Renamed"
        work.study.save()


def report(work):
    work.progress(0.5, "Half way")


def wait_for_file(work, path, copy=0):
    while not Path(path).exists():
        time.sleep(0.02)
    return {"pid": os.getpid(), "niceness": os.nice(0)}
