"""Turning plain functions into the API's views, so that access and input are checked in one place.

    @routes.post("studies/<slug:slug>/lock/", Role.MANAGER, reply=Study)
    def lock(member: Member) -> Study: ...

A function gets the member who asks (the user, outside a study), and as keywords the path's parts
and the checked query and body. Its docstring goes in the schema.
"""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from inspect import getdoc
from typing import Any, TypeVar

from django.core.exceptions import PermissionDenied
from django.http import HttpResponseBase
from django.urls import URLPattern, path
from django.utils.cache import add_never_cache_headers
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiResponse, extend_schema
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.serializers import FileField, Serializer
from rest_framework.views import APIView

from annotate.api.errors import BlindedError
from annotate.api.media import JsonParser
from annotate.api.pagination import Paging, page_of, paginate
from annotate.api.shapes import Error, Shape
from annotate.studies.access import member_or_404
from annotate.studies.blinding import is_blinded
from annotate.studies.models import Role

STUDY = "studies/<slug:slug>/"
F = TypeVar("F", bound=Callable[..., object])
Shaped = type[Serializer[Any]]


@dataclass(frozen=True)
class Operation:
    function: Callable[..., Any]
    roles: tuple[Role, ...]
    """Any one of them gets in; with none, any member does."""
    query: Shaped = Shape
    body: Shaped | None = None
    reply: Shaped | None = None
    """With neither this nor `file`, the reply is empty."""
    file: str = ""
    """The media type of the response that the function makes by itself."""
    status: int = 200
    key: str = "pk"
    """What pages are ordered by, if `query` is a `Paging`."""
    results: bool = False
    """Whether it tells of the whole study's results, which a blind reader must not see."""
    administrators: bool = False
    """Whether it is only for the site's administrators."""

    @property
    def is_paged(self) -> bool:
        return issubclass(self.query, Paging)

    @property
    def shape(self) -> Shaped | None:
        return page_of(self.reply) if self.is_paged else self.reply

    @property
    def takes_files(self) -> bool:
        fields = self.body._declared_fields.values() if self.body else ()
        return any(isinstance(getattr(field, "child", field), FileField) for field in fields)

    def run(self, request: Request, slug: str | None = None, **parts: object) -> HttpResponseBase:
        # Before the body is read, so that an outsider can neither store files nor learn anything.
        member = member_or_404(request.user, slug, *self.roles) if slug else None
        if self.administrators and not request.user.is_superuser:
            raise PermissionDenied("This is for the site's administrators.")
        if member and self.results and is_blinded(member):
            raise BlindedError
        given = _checked(self.query(data=request.query_params.dict()))
        if self.body:
            given |= _checked(self.body(data=request.data, partial=request.method == "PATCH"))
        paging = {name: given.pop(name) for name in ("after", "limit") if self.is_paged}
        outcome = self.function(member or request.user, **parts, **given)
        if isinstance(outcome, HttpResponseBase):
            return outcome
        if not self.shape:
            return Response(status=204)
        if paging:
            outcome = paginate(request, outcome, self.key, **paging)
        return Response(self.shape(outcome, context={"request": request}).data, status=self.status)

    def responses(self) -> dict[Any, object]:
        success: dict[Any, object] = {204: OpenApiResponse(description="Done.")}
        if self.file:
            success = {(200, self.file): OpenApiResponse(OpenApiTypes.BINARY, "The file.")}
        elif self.shape:
            success = {self.status: OpenApiResponse(self.shape, "Success.")}
        return success | {"default": OpenApiResponse(Error, "Any error.")}

    def notes(self) -> str:
        who = "the site's administrators" if self.administrators else " or ".join(self.roles)
        roles = [f"For: {who}."] if who else []
        hidden = ["Refused while you read blind."] if self.results else []
        return " ".join([*roles, *hidden])


@dataclass(frozen=True)
class Method:
    """The decorator for one HTTP method. Its options are the fields of `Operation`."""

    name: str
    operations: dict[str, dict[str, Operation]]

    def __call__(self, route: str, *roles: Role, **options: Any) -> Callable[[F], F]:
        def register(function: F) -> F:
            self.operations[route][self.name] = Operation(function, roles, **options)
            return function

        return register


class Routes:
    """The operations under one heading of the docs."""

    def __init__(self, heading: str) -> None:
        self.heading = heading
        self.operations: dict[str, dict[str, Operation]] = defaultdict(dict)
        self.get, self.post, self.put, self.patch, self.delete = (
            Method(name, self.operations) for name in ("get", "post", "put", "patch", "delete")
        )

    def patterns(self) -> list[URLPattern]:
        return [path(route, self._view(methods)) for route, methods in self.operations.items()]

    def _view(self, operations: dict[str, Operation]) -> Callable[..., HttpResponseBase]:
        handlers = {method: self._handler(operation) for method, operation in operations.items()}
        takes_files = any(operation.takes_files for operation in operations.values())
        view: type[APIView] = type("Resource", (APIView,), handlers)
        return view.as_view(parser_classes=[MultiPartParser if takes_files else JsonParser])

    def _handler(self, operation: Operation) -> Callable[..., HttpResponseBase]:
        summary, _, more = (getdoc(operation.function) or "").partition("\n\n")

        @extend_schema(
            operation_id=operation.function.__name__,
            summary=summary,
            description=f"{more}\n\n{operation.notes()}".strip() or summary,
            tags=[self.heading],
            parameters=[operation.query] if operation.query is not Shape else [],
            request=operation.body,
            responses=operation.responses(),
        )
        def handler(view: APIView, request: Request, **parts: Any) -> HttpResponseBase:
            response = operation.run(request, **parts)
            add_never_cache_headers(response)
            return response

        return handler


def _checked(given: Serializer[Any]) -> dict[str, Any]:
    given.is_valid(raise_exception=True)
    return dict(given.validated_data)
