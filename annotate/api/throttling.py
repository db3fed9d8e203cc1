"""Stopping a script that has run away."""

import time

from django.core.cache.backends.locmem import LocMemCache
from rest_framework.request import Request
from rest_framework.throttling import BaseThrottle

from annotate.api.models import Token

HOUR = 3600
MOST_PER_HOUR = 500_000
"""Five requests for each case of the largest study, as fast as the site can answer them."""

# Each web process counts for itself: the site's shared cache would cost every request a write.
_counts = LocMemCache("api requests", {"TIMEOUT": HOUR, "OPTIONS": {"MAX_ENTRIES": 10_000}})


class HourlyLimit(BaseThrottle):
    """The framework's own throttles keep the time of every request, and copy them all each time."""

    def allow_request(self, request: Request, view: object) -> bool:
        assert isinstance(request.auth, Token)
        key = f"{request.auth.secret_hash}:{time.time() // HOUR}"
        _counts.add(key, 0)
        return _counts.incr(key) <= MOST_PER_HOUR

    def wait(self) -> float:
        return HOUR - time.time() % HOUR
