"""The WSGI application."""

import gc
import os
from collections.abc import Iterable
from wsgiref.types import StartResponse, WSGIEnvironment

from django.core.wsgi import get_wsgi_application
from django.urls import reverse

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "annotate.site.settings")

_django = get_wsgi_application()
# Load every view now, so that no request waits for it, and spare the collector all of that.
reverse("account_login")
gc.freeze()


def application(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
    response = _django(environ, start_response)
    if response.streaming:
        return response
    # Granian sends a list in one piece, and anything else through a slower channel.
    body = list(response)
    response.close()
    return body
