"""Where the site's child processes begin. Django is not set up when this module is imported."""

import multiprocessing
import os
import signal
import threading
import warnings
from wsgiref.types import WSGIApplication

import django


def load_web() -> WSGIApplication:
    _begin()
    from annotate.site.wsgi import application

    return application


def run_worker(queue: str) -> None:
    _begin()
    # Ctrl+C reaches the whole process group, and it is for the supervisor to act on.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    django.setup()
    from annotate.jobs.models import Job
    from annotate.jobs.worker import Worker

    Worker(Job.Queue(queue)).run()


def _begin() -> None:
    # pydicom's warnings quote the values that it dislikes, and those may name a patient.
    warnings.filterwarnings("ignore", module="pydicom")
    _end_with_parent()


def _end_with_parent() -> None:
    """Leave no orphan behind, even if the parent is killed without warning."""
    parent = multiprocessing.parent_process()

    def watch() -> None:
        if parent:
            parent.join()
            os._exit(1)

    threading.Thread(target=watch, name="parent", daemon=True).start()
