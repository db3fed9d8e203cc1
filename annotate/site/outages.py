"""Failures that are the machine's fault and may pass, put in words."""

import errno

from django.db import InterfaceError, OperationalError

DATABASE_ERRORS = (OperationalError, InterfaceError)


def describe_outage(error: BaseException | None) -> str | None:
    """What to tell the user; None if the error is of another kind."""
    driver_error = error and error.__cause__
    if (
        getattr(error, "errno", None) in {errno.ENOSPC, errno.EDQUOT}
        or getattr(driver_error, "sqlite_errorname", None) == "SQLITE_FULL"
        or getattr(driver_error, "sqlstate", None) == "53100"
    ):
        return "The server's disk is full."
    if isinstance(error, DATABASE_ERRORS):
        return "The database is not available."
    return None
