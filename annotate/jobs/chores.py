"""Periodic upkeep. An app takes part by having a module `chores` with a function `do_chores`."""

import logging
from importlib import import_module

from django.apps import apps
from django.utils.module_loading import module_has_submodule

from annotate.jobs.sweep import prune_jobs
from annotate.jobs.work import Work
from morphometry.errors import InputError

logger = logging.getLogger(__name__)


def tidy_up(work: Work) -> None:
    """The supervisor asks for this job. One app's failure does not keep the others from theirs."""
    failed = []
    for app in apps.get_app_configs():
        if app.name.startswith("annotate.") and module_has_submodule(app.module, "chores"):
            try:
                import_module(f"{app.name}.chores").do_chores()
            except Exception:
                logger.exception("The chores of %s failed", app.label)
                failed.append(app.label)
    if failed:
        raise InputError(f"The server's log says what went wrong in: {', '.join(failed)}.")


def do_chores() -> None:
    prune_jobs()
