"""The room's ES modules as one file, since a browser spends longer on thirty requests than on
the film. The modules stay plain files that other pages import as they are.
"""

import posixpath
import re
from functools import cache

from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django.views.decorators.http import require_safe

ENTRY = "room/room.js"
# The two forms that the front end uses. Any other is a syntax error in every test of the room.
_IMPORT = re.compile(r'^import (\{[^}]*\}) from "(.+)";$', re.MULTILINE)
_EXPORT = re.compile(r"^export (?=(?:async )?(?:function|class|const) (\w+))", re.MULTILINE)


def script_url() -> str:
    """It changes with the front end, as the static files' addresses do."""
    return f"{reverse('reading:script')}?{settings.STATIC_URL.split('/')[-2]}"


@login_not_required
@require_safe
def script(request: HttpRequest) -> HttpResponse:
    if settings.DEBUG:
        _joined.cache_clear()
    kept = "no-cache" if settings.DEBUG else "public, max-age=31536000, immutable"
    return HttpResponse(
        _joined(), "text/javascript; charset=utf-8", headers={"Cache-Control": kept}
    )


@cache
def _joined() -> str:
    """Each module in a scope of its own, after those that it imports."""
    scopes: dict[str, str] = {}

    def linked(name: str) -> str:
        def link(statement: re.Match[str]) -> str:
            other = posixpath.normpath(posixpath.join(name, "..", statement[2]))
            if other not in scopes:
                source = linked(other)
                body, exports = _EXPORT.sub("", source), ", ".join(_EXPORT.findall(source))
                scopes[other] = (
                    f'modules["{other}"] = (() => {{\n{body}return {{{exports}}};\n}})();'
                )
            return f'const {statement[1]} = modules["{other}"];'

        return _IMPORT.sub(link, (settings.ASSETS / "frontend" / name).read_text("utf-8"))

    entry = linked(ENTRY)
    return "\n".join(["const modules = {};", *scopes.values(), entry])
