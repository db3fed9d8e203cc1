"""The pages that say what went wrong."""

import sys

from django.core.exceptions import RequestDataTooBig, TooManyFieldsSent, TooManyFilesSent
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string

from annotate.site.outages import describe_outage

TITLES = {
    400: "That request was not understood",
    403: "That is not allowed",
    404: "There is nothing here",
    413: "That is too much at once",
    500: "Something went wrong",
    503: "The site cannot do that just now",
}
CODES = {
    400: "invalid",
    403: "forbidden",
    404: "not_found",
    413: "too_large",
    500: "server_error",
    503: "unavailable",
}


def error_page(request: HttpRequest, status: int, advice: str) -> HttpResponse:
    """A page, or JSON for a script. It needs no database, which may be what failed."""
    if request.path.startswith("/api/") or not request.accepts("text/html"):
        error = {"code": CODES[status], "detail": f"{TITLES[status]}. {advice}", "fields": {}}
        return JsonResponse(error, status=status)
    page = render_to_string("site/error.html", {"title": TITLES[status], "advice": advice})
    return HttpResponse(page, status=status)


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    if isinstance(exception, RequestDataTooBig | TooManyFieldsSent | TooManyFilesSent):
        return error_page(request, 413, "Send it in smaller parts, or many files as one ZIP.")
    return error_page(request, 400, "Check the address, then go back and try again.")


def forbidden(request: HttpRequest, exception: Exception) -> HttpResponse:
    return error_page(request, 403, str(exception) or "Your role does not include this page.")


def csrf_failure(request: HttpRequest, reason: str = "") -> HttpResponse:
    advice = "The form has expired, or cookies are blocked. Go back, reload the page and try again."
    return error_page(request, 403, advice)


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    advice = "The address is mistyped or has expired, or it belongs to a study that you are not in."
    return error_page(request, 404, advice)


def server_error(request: HttpRequest) -> HttpResponse:
    if outage := describe_outage(sys.exception()):
        response = error_page(request, 503, f"{outage} What you saved before is safe. Try again.")
        response["Retry-After"] = "5"
        return response
    return error_page(request, 500, "What you saved before is safe. The server's log has details.")
