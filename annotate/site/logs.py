"""A log that can be sent to anyone: it names no patient and holds no secret link."""

import logging
import traceback
from types import TracebackType

from django.http import HttpRequest

from annotate.site.outages import DATABASE_ERRORS, describe_outage

# These errors speak of code or of the machine. Any other may quote a name, a file or a cell.
QUOTABLE = (
    *(AttributeError, ImportError, IndexError, MemoryError, NameError, TypeError),
    *DATABASE_ERRORS,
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
        error = ei[1]
        if outage := describe_outage(error):
            # Every request fails alike, and their tracebacks would fill what is left of the disk.
            return f"{outage} {_named(error)}"
        lines: list[str] = []
        while error and len(lines) < 5:
            frames = "".join(traceback.format_tb(error.__traceback__))
            lines.append(frames + _named(error))
            error = error.__cause__
        return "\ncaused by\n".join(lines)


def _named(error: BaseException | None) -> str:
    words = error if isinstance(error, QUOTABLE) else getattr(error, "strerror", None)
    return f"{type(error).__name__}: {words or '(FIDUCIAL_DEBUG=1 shows its message)'}"
