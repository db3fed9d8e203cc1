"""The web server."""

import os
import signal
from pathlib import Path

from granian import Granian
from granian.constants import Interfaces, SSLProtocols
from granian.log import LogLevels

from annotate.site.children import load_web

THREADS = 16


def serve(
    address: str, port: int, processes: int, certificate: Path | None, key: Path | None
) -> bool:
    """Serve until told to stop. False if Granian gave up, as it does after two quick crashes."""
    # glibc would give each thread a heap of its own, and keep them all when the site falls idle.
    os.environ.setdefault("MALLOC_ARENA_MAX", "2")
    server = Granian(
        "annotate.site.wsgi:application",
        interface=Interfaces.WSGI,
        address=address,
        port=port,
        workers=processes,
        blocking_threads=THREADS,
        blocking_threads_idle_timeout=60,
        ssl_cert=certificate,
        ssl_key=key,
        ssl_protocol_min=SSLProtocols.tls12,
        respawn_failed_workers=True,
        workers_kill_timeout=5,
        log_level=LogLevels.error,
    )
    if hangup := getattr(signal, "SIGHUP", None):
        # Granian would take a closed terminal for a request to reload, and serve on unseen.
        inherited = signal.getsignal(hangup)
        server.on_startup(lambda: signal.signal(hangup, inherited))
    try:
        server.serve(target_loader=load_web, wrap_loader=False)
    except SystemExit:
        return server.interrupt_signal
    return True
