"""Every page and API endpoint, from the URLconfs."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from django.urls import URLPattern, URLResolver, get_resolver
from django.utils.regex_helper import normalize
from rest_framework.parsers import MultiPartParser

from annotate.api.settings import URLCONF

API_ROOT = "api/v1/"


class Route(NamedTuple):
    key: str
    """A page's name; for the API and for pages without one, the path."""
    template: str
    parts: list[str]
    api_methods: set[str]
    takes_files: bool


def all_routes() -> list[Route]:
    return list(_routes([*get_resolver().url_patterns, *get_resolver(URLCONF).url_patterns]))


def _routes(
    patterns: Iterable[URLPattern | URLResolver], regex: str = "", namespace: str = ""
) -> Iterator[Route]:
    for entry in patterns:
        whole = regex + entry.pattern.regex.pattern.removeprefix("^")
        if isinstance(entry, URLResolver):
            inner = f"{entry.namespace}:" if entry.namespace else namespace
            yield from _routes(entry.url_patterns, whole, inner)
            continue
        template, parts = normalize(whole)[0]
        path = (template % {part: f"<{part}>" for part in parts}).removeprefix(API_ROOT)
        methods, takes_files = set(), False
        if view := getattr(entry.callback, "cls", None):
            methods = {name.upper() for name in vars(view) if name in view.http_method_names}
            takes_files = MultiPartParser in vars(entry.callback)["initkwargs"]["parser_classes"]
        key = namespace + entry.name if entry.name else path
        yield Route(key, template, parts, methods, takes_files)
