"""Letting readers' requests go before background work."""

import psutil

LOWEST = 19


def give_way(niceness: int) -> None:
    """Lower this process's priority for good. On Linux, threads that exist already keep theirs."""
    process = psutil.Process()
    on_windows = getattr(psutil, "BELOW_NORMAL_PRIORITY_CLASS", None)
    process.nice(on_windows or max(process.nice(), niceness))
