"""A log that can be sent to anyone: it names no patient and holds no secret link."""

import logging
import traceback
from types import TracebackType

from django.db import InterfaceError, OperationalError
from django.http import HttpRequest

# These errors speak of code or of the machine. Any other may quote a name, a file or a cell.
QUOTABLE = (
    *(AttributeError, ImportError, IndexError, MemoryError, NameError, TypeError),
    *(InterfaceError, OperationalError),
)
Caught = tuple[type[BaseException], BaseException, TracebackType | None] | tuple[None, None, None]


class DiscreetFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        record = logging.makeLogRecord({**vars(record), "exc_text": None})
        request = getattr(record, "request", None)
        if isinstance(request, HttpRequest):
            # The route says which page it was, without the tokens and names in its address.
            match = request.resolver_match
            status = getattr(record, "status_code", "")
            record.msg = f"{status} {request.method} {f'/{match.route}' if match else '(no page)'}"
            record.args = None
        return super().format(record)

    def formatException(self, ei: Caught) -> str:  # noqa: N802
        error, lines = ei[1], []
        while error and len(lines) < 5:
            frames = "".join(traceback.format_tb(error.__traceback__))
            words = error if isinstance(error, QUOTABLE) else getattr(error, "strerror", None)
            lines.append(f"{frames}{type(error).__name__}: {words or '(message withheld)'}")
            error = error.__cause__
        return "\ncaused by\n".join(lines)
