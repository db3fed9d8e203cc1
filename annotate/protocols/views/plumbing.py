"""What the pages' scripts and these views agree on."""

from collections.abc import Callable, Mapping
from functools import wraps
from typing import Any, Concatenate, TypeVar

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.utils.http import content_disposition_header
from django.utils.text import slugify
from django.views.decorators.http import require_POST
from pydantic import BaseModel, ValidationError

from annotate.studies.access import View
from morphometry.errors import InputError
from morphometry.protocols import Protocol, schematic

Json = Mapping[str, object]
B = TypeVar("B", bound=BaseModel)


def endpoint(function: Callable[Concatenate[HttpRequest, ...], Json]) -> View:
    """A POST that is answered in JSON, in the shape that frontend/room/server.js reads."""

    @require_POST
    @wraps(function)
    def view(request: HttpRequest, **kwargs: Any) -> JsonResponse:
        try:
            return JsonResponse(dict(function(request, **kwargs)))
        except InputError as error:
            return JsonResponse({"kind": "refused", "message": str(error)}, status=400)

    return view


def parse(shape: type[B], text: str | bytes) -> B:
    try:
        return shape.model_validate_json(text)
    except ValidationError as error:
        fault = error.errors()[0]
        place = " ".join(map(str, fault["loc"][:2])) or "The request"
        raise InputError(f"{place:.70}: {fault['msg']}.") from None


def protocol_json(protocol: Protocol) -> Json:
    """The `Protocol` of frontend/protocols/types.js."""
    return {
        "source": protocol.source,
        "inputs": [entry.model_dump(exclude={"schematic"}) for entry in protocol.inputs],
        "questions": [question.model_dump() for question in protocol.questions],
        "schematic": schematic(protocol),
    }


def download(content: str, name: str, suffix: str, content_type: str) -> HttpResponse:
    disposition = content_disposition_header(True, f"{slugify(name) or 'fiducial'}{suffix}")
    return HttpResponse(
        content, f"{content_type}; charset=utf-8", headers={"Content-Disposition": disposition}
    )
