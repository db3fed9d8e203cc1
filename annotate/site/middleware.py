"""What happens to every request before it reaches a view."""

from collections.abc import Callable
from typing import Any

from django.conf import settings
from django.db import connection
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.middleware.gzip import GZipMiddleware
from django.template.defaultfilters import filesizeformat

from annotate.site.errors import error_page
from annotate.site.outages import DATABASE_ERRORS

Handler = Callable[[HttpRequest], HttpResponseBase]

STRANGERS_BYTES = 1_000_000
COMPRESSED_TYPES = ("text/html", "text/css", "text/javascript", "image/svg+xml")


def health_check(get_response: Handler) -> Handler:
    """Answer `/healthz` ahead of the checks of host and scheme, which a prober would fail."""

    def middleware(request: HttpRequest) -> HttpResponseBase:
        if request.path.rstrip("/") != "/healthz":
            return get_response(request)
        try:
            with connection.cursor() as cursor:
                cursor.execute("SELECT 1")
        except DATABASE_ERRORS:
            return HttpResponse("no database\n", content_type="text/plain", status=503)
        return HttpResponse("ok\n", content_type="text/plain")

    return middleware


class CompressText(GZipMiddleware):
    """Pages and the front end. Tiles and archives are compressed already."""

    def process_response(self, request: HttpRequest, response: Any) -> HttpResponseBase:
        if response.status_code == 200 and response.get("Content-Type", "").startswith(
            COMPRESSED_TYPES
        ):
            return super().process_response(request, response)
        return response  # type: ignore[no-any-return]


class LimitUploads:
    """Refuse a body that is too large before any of it is stored."""

    def __init__(self, get_response: Handler) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponseBase:
        return self.get_response(request)

    def process_view(self, request: HttpRequest, view: object, *_: object) -> HttpResponse | None:
        declared = request.META.get("CONTENT_LENGTH") or ""
        size = int(declared) if str(declared).isdecimal() else 0
        if size > settings.MAX_UPLOAD_BYTES:
            limit = filesizeformat(settings.MAX_UPLOAD_BYTES)
            return error_page(request, 413, f"One upload can hold {limit}. Send it in parts.")
        # The CSRF check reads the body first. The API is exempt, and checks its tokens itself.
        exempt = getattr(view, "csrf_exempt", False)
        if size > STRANGERS_BYTES and not exempt and not request.user.is_authenticated:
            return error_page(request, 413, "Sign in, then send it again.")
        return None
