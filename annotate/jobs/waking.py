"""Telling a worker to look at its queue, without ever waiting for the broker."""

import logging
import threading
from concurrent.futures import ThreadPoolExecutor

logger = logging.getLogger(__name__)

_sender = ThreadPoolExecutor(1, thread_name_prefix="wake")
_unsent: set[str] = set()
_lock = threading.Lock()
_broker_down = threading.Event()


def wake_worker(queue: str) -> None:
    """Return at once. A lost message only costs time, as workers also watch the job rows."""
    with _lock:
        if queue not in _unsent:
            _unsent.add(queue)
            _sender.submit(_send, queue)


def _send(queue: str) -> None:
    from annotate.site.celery import app

    with _lock:
        _unsent.discard(queue)
    try:
        app.send_task("drain", queue=queue, retry=False)
        _broker_down.clear()
    except Exception as error:
        if not _broker_down.is_set():
            logger.warning("The broker is down (%s); jobs wait for it.", type(error).__name__)
        _broker_down.set()
