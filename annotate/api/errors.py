"""The one shape of an error. `site.errors` gives it to crashes and to what reaches no view."""

from collections.abc import Iterator, Mapping
from itertools import islice
from typing import Any

from django.core.exceptions import PermissionDenied
from django.http import Http404
from rest_framework import exceptions
from rest_framework.response import Response

from annotate.api.throttling import MOST_PER_HOUR
from annotate.reading.submitting import OutdatedError, UnconfirmedError
from morphometry.errors import InputError

MOST_FIELDS = 20
CODES = {400: "invalid", 401: "unauthenticated", 405: "wrong_method", 415: "wrong_media_type"}
NOT_FOUND = "There is no such thing, or it belongs to a study that you are not in."
TOO_MANY = f"A token makes at most {MOST_PER_HOUR:,} requests an hour. Is a script in a loop?"


class BlindedError(PermissionDenied):
    def __init__(self) -> None:
        super().__init__("This stays hidden until you have finished reading blind, or unblind.")


def handle(error: Exception, context: Mapping[str, Any]) -> Response | None:
    """None leaves the error to Django, which logs it."""
    match error:
        case Http404():
            return _reply(404, "not_found", NOT_FOUND)
        case BlindedError():
            return _reply(403, "blinded", str(error))
        case PermissionDenied():
            return _reply(403, "forbidden", str(error))
        case OutdatedError():
            return _reply(409, "outdated", str(error))
        case UnconfirmedError():
            checks = {warning["key"]: warning["message"] for warning in error.warnings}
            return _reply(400, "unconfirmed", str(error), checks)
        case InputError():
            return _reply(400, "refused", str(error))
        case exceptions.ValidationError():
            fields = dict(islice(_faults(error.detail), MOST_FIELDS))
            detail = " ".join(f"{place}: {fault}" for place, fault in fields.items())
            return _reply(400, "invalid", detail, fields)
        case exceptions.Throttled():
            reply = _reply(429, "too_many", TOO_MANY)
            reply["Retry-After"] = str(error.wait)  # type: ignore[attr-defined]
            return reply
        case exceptions.APIException(status_code=status):
            reply = _reply(status, CODES[status], str(error.detail))
            if status == 401:
                reply["WWW-Authenticate"] = "Bearer"
            return reply
    return None


def _reply(status: int, code: str, detail: str, fields: dict[str, str] | None = None) -> Response:
    return Response({"code": code, "detail": detail, "fields": fields or {}}, status=status)


def _faults(detail: object, *path: object) -> Iterator[tuple[str, str]]:
    """Each message under a dotted path, such as `readings.3.case`."""
    if isinstance(detail, dict):
        for key, inner in detail.items():
            yield from _faults(inner, *path, f"{key!s:.70}")
    elif isinstance(detail, list):
        for position, inner in enumerate(detail):
            yield from _faults(inner, *path, *([] if isinstance(inner, str) else [position]))
    else:
        yield ".".join(map(str, path)) or "request", f"{detail!s:.300}"
