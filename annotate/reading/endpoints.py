"""What the room's script asks for: JSON in, JSON out."""

from collections.abc import Callable, Mapping
from functools import wraps
from typing import Any, TypeVar
from uuid import UUID

import orjson
from django.core.exceptions import RequestDataTooBig
from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_POST
from pydantic import BaseModel, ConfigDict, JsonValue, ValidationError

from annotate.reading.access import assignment_or_404
from annotate.reading.drafts import Fields, save_draft
from annotate.reading.shown import Json, turn_json
from annotate.reading.submitting import (
    OutdatedError,
    clean_marks,
    evaluate_for_reader,
    skip_assignment,
    submit_reading,
)
from annotate.rounds.adjudication import next_adjudication
from annotate.rounds.models import Assignment
from annotate.rounds.queue import next_assignment
from annotate.rounds.turns import open_assignment
from annotate.studies.access import View, study_view
from annotate.studies.models import Member, Role
from morphometry.errors import InputError
from morphometry.protocols import validate_answers


class Body(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid", defer_build=True)


class Next(Body):
    besides: UUID | None = None
    """The case in hand, when the one after it is only being preloaded."""


class Entered(Body):
    marks: JsonValue
    answers: JsonValue = None


class Submission(Entered):
    comment: str = ""
    flag: str = ""
    seconds: float | None = None
    confirmed: list[str] = []
    revision: int | None = None


class Skip(Body):
    reason: str


class Changes(Body):
    revision: int
    changes: Fields


B = TypeVar("B", bound=Body)
Endpoint = Callable[[Any, B], Mapping[str, object]]


def endpoint(shape: type[B], *roles: Role) -> Callable[[Endpoint[B]], View]:
    """Call a function with the URL's assignment (or else the member) and the checked body."""

    def decorate(function: Endpoint[B]) -> View:
        @study_view(*roles)
        @require_POST
        @wraps(function)
        def view(request: HttpRequest, member: Member, token: UUID | None = None) -> HttpResponse:
            subject = assignment_or_404(member, token) if token else member
            try:
                return _reply(function(subject, _parse(shape, request)))
            except OutdatedError as error:
                return _refusal(error, "outdated", 409)
            except InputError as error:
                return _refusal(error, "refused", 400)

        return view

    return decorate


@endpoint(Next, Role.READER)
def next_to_read(reader: Member, body: Next) -> Json:
    besides = [body.besides] if body.besides else []
    return _served(next_assignment(reader=reader, besides=besides), body)


@endpoint(Next, Role.ADJUDICATOR)
def next_to_adjudicate(adjudicator: Member, body: Next) -> Json:
    besides = [body.besides] if body.besides else []
    return _served(next_adjudication(adjudicator=adjudicator, besides=besides), body)


@endpoint(Body)
def opened(assignment: Assignment, body: Body) -> Json:
    open_assignment(assignment)
    return {"turn": turn_json(assignment)}


@endpoint(Changes)
def draft(assignment: Assignment, body: Changes) -> Json:
    return {"draft": save_draft(assignment=assignment, **dict(body))}


@endpoint(Entered)
def evaluation(assignment: Assignment, body: Entered) -> Mapping[str, object]:
    answers = validate_answers(assignment.reader.study.protocol, body.answers or {})
    return evaluate_for_reader(assignment, clean_marks(assignment, body.marks), answers)


@endpoint(Submission)
def submit(assignment: Assignment, body: Submission) -> Json:
    return {"revision": submit_reading(assignment=assignment, **dict(body)).revision}


@endpoint(Skip)
def skip(assignment: Assignment, body: Skip) -> Json:
    skip_assignment(assignment=assignment, reason=body.reason)
    return {}


def _served(assignment: Assignment | None, body: Next) -> Json:
    if assignment and not body.besides:
        open_assignment(assignment)
    return {"turn": assignment and turn_json(assignment)}


def _parse(shape: type[B], request: HttpRequest) -> B:
    try:
        return shape.model_validate_json(request.body)
    except RequestDataTooBig:
        raise InputError("These marks have too many vertices to be saved.") from None
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"][:1])) or "The request"
        raise InputError(f"{place:.70}: {first['msg']}.") from None


def _reply(content: Mapping[str, object], status: int = 200) -> HttpResponse:
    return HttpResponse(orjson.dumps(content), content_type="application/json", status=status)


def _refusal(error: InputError, kind: str, status: int) -> HttpResponse:
    return _reply({"kind": kind, "message": str(error)}, status)
