"""The Celery application. Its one task, `drain`, is defined by `annotate.jobs.worker`."""

from queue import Empty
from typing import Any

from celery import Celery
from django.conf import settings
from kombu.transport import filesystem, virtual


class FolderChannel(filesystem.Channel):
    # Routes stay in memory. In their files, one write cut short by a full disk stops every later
    # worker from starting, and only broadcasts need them.
    supports_fanout = False

    def get_table(self, exchange: str) -> Any:
        return virtual.Channel.get_table(self, exchange)

    def _get(self, queue: str, timeout: float | None = None) -> dict[str, Any]:
        """Drop a message that was taken half written, or cut short by a full disk."""
        try:
            return super()._get(queue)
        except ValueError:
            raise Empty from None


class FolderTransport(filesystem.Transport):
    Channel = FolderChannel


# Celery's Django fix-up would run the system checks at each start and reconnect for each task.
app = Celery("fiducial", broker=settings.BROKER_URL, fixups=[])
app.conf.update(
    task_ignore_result=True,
    worker_enable_remote_control=False,
    # On the filesystem transport any limit stalls a worker for two seconds when it is reached.
    worker_prefetch_multiplier=0,
    broker_connection_retry_on_startup=True,
    broker_connection_max_retries=None,
    broker_transport_options={"socket_connect_timeout": 2, "socket_timeout": 5, "max_retries": 0},
)

if settings.BROKER_URL.startswith("filesystem:"):
    messages = settings.HOME / "broker" / "messages"
    messages.mkdir(parents=True, exist_ok=True)
    app.conf.broker_transport = f"{__name__}:FolderTransport"
    app.conf.broker_transport_options = {
        "data_folder_in": messages,
        "data_folder_out": messages,
        "polling_interval": 0.05,
    }
