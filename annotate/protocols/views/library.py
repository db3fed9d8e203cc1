"""The list of protocols, and the editor for a user's own."""

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.template.response import TemplateResponse
from django.views.decorators.http import require_http_methods, require_POST, require_safe
from pydantic import JsonValue

from annotate.protocols.library import chosen_protocol, save_protocol
from annotate.protocols.measuring import Body
from annotate.protocols.views.plumbing import (
    Json,
    download,
    endpoint,
    parse,
    protocol_json,
)
from annotate.studies.access import signed_in
from morphometry.errors import InputError
from morphometry.protocols import (
    BUILTIN_NAMES,
    Protocol,
    builtin_source,
    decode_source,
    load_protocol,
    schematic,
)
from morphometry.protocols.library import MAX_FILE_BYTES
from morphometry.protocols.source import MAX_CHARACTERS, ProtocolError, read_source, write_source

BLANK = "name: My protocol\nlandmarks:\n  - key: point_1\n  - key: point_2\n"


class Draft(Body):
    """A protocol as its file's text, or as the editor's form holds it."""

    source: str = ""
    document: dict[str, JsonValue] | None = None


@require_http_methods(["GET", "HEAD", "POST"])
def index(request: HttpRequest) -> HttpResponse:
    user = signed_in(request)
    if file := request.FILES.get("file"):
        try:
            source = decode_source(file.read(MAX_FILE_BYTES), str(file.name))
        except InputError as error:
            messages.error(request, str(error))
        else:
            messages.success(request, f"Added “{save_protocol(owner=user, source=source)}”.")
        return redirect("protocols:list")
    builtin = {name: load_protocol(builtin_source(name)) for name in BUILTIN_NAMES}
    context = {
        "builtin": [(name, protocol, schematic(protocol)) for name, protocol in builtin.items()],
        "saved": user.saved_protocols.order_by("name").defer("source"),
    }
    return TemplateResponse(request, "protocols/list.html", context)


@require_http_methods(["GET", "HEAD", "POST"])
def edit(request: HttpRequest, pk: int | None = None) -> HttpResponse:
    user = signed_in(request)
    saved = get_object_or_404(user.saved_protocols, pk=pk) if pk is not None else None
    if request.method == "POST":
        source = posted_source(request)
        try:
            saved = save_protocol(owner=user, source=source, replacing=saved)
        except InputError as error:
            messages.error(request, str(error))
        else:
            messages.success(
                request, f"Saved “{saved}”. Choose it for a new study, or in quick measure."
            )
            return redirect("protocols:list")
    elif saved:
        source = saved.source
    elif copied := request.GET.get("copy"):
        data = read_source(_chosen_or_404(request, copied).source).data
        source = write_source({**data, "name": f"{data['name']!s:.190} (copy)"})
    else:
        source = BLANK
    return TemplateResponse(
        request, "protocols/editor.html", {"source": source, "fresh": source == BLANK}
    )


@require_POST
def delete(request: HttpRequest, pk: int) -> HttpResponse:
    get_object_or_404(signed_in(request).saved_protocols, pk=pk).delete()
    messages.success(request, "Deleted. Studies that use the protocol keep their own copy.")
    return redirect("protocols:list")


@require_safe
def file(request: HttpRequest) -> HttpResponse:
    protocol = _chosen_or_404(request, request.GET.get("protocol", ""))
    return download(protocol.source, protocol.name, ".yaml", "application/yaml")


@endpoint
def check(request: HttpRequest) -> Json:
    """Both forms of a draft, and either the protocol or what is wrong with it."""
    if len(request.body) > 4 * MAX_CHARACTERS:
        raise InputError("The protocol is too large.")
    draft = parse(Draft, request.body)
    source = draft.source if draft.document is None else write_source(draft.document)
    reply: dict[str, object] = {"source": source}
    try:
        reply["document"] = read_source(source).data
        reply["protocol"] = protocol_json(load_protocol(source))
    except ProtocolError as error:
        reply["fault"] = {"cause": error.cause, "line": error.line, "location": error.location}
    return reply


def posted_source(request: HttpRequest) -> str:
    """Browsers send a text area's line ends as CR LF."""
    return request.POST.get("source", "").replace("\r\n", "\n")


def _chosen_or_404(request: HttpRequest, key: str) -> Protocol:
    try:
        return chosen_protocol(signed_in(request), key)
    except InputError:
        raise Http404 from None
