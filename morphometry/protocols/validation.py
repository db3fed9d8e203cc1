"""Checking marks and answers that come from outside, before they are stored or measured."""

import math
from collections.abc import Collection
from typing import get_args

from morphometry.errors import InputError
from morphometry.marks import Answers, Mark, Marks, Origin
from morphometry.protocols.protocol import Protocol
from morphometry.protocols.reading import with_derived
from morphometry.protocols.schema import MAX_VERTICES, Input, Question
from morphometry.protocols.source import suggest

MAX_ANSWER_CHARACTERS = 2000
VERTEX_COUNTS = {
    "point": (1, 1),
    "circle": (1, 1),
    "line": (2, MAX_VERTICES),
    "outline": (3, MAX_VERTICES),
}
"""The least and the most for each kind of input."""

_ORIGINS = get_args(Origin)


def validate_marks(protocol: Protocol, marks: object, *, width: float, height: float) -> Marks:
    """A clean copy of any JSON value, or an `InputError`. The marks may be incomplete."""
    if not isinstance(marks, dict):
        raise InputError("The marks must be an object with one entry per landmark.")
    inputs = protocol.inputs_by_key
    for key in marks.keys() - inputs.keys():
        raise InputError(
            f"The protocol has no landmark “{key!s:.70}”.{suggest(str(key), list(inputs))}"
        )
    return {
        key: _mark(entry, marks[key], width, height)
        for key, entry in inputs.items()
        if key in marks
    }


def validate_answers(protocol: Protocol, answers: object) -> Answers:
    """A clean copy of any JSON value, without the empty answers, or an `InputError`."""
    if not isinstance(answers, dict):
        raise InputError("The answers must be an object with one entry per question.")
    questions = {question.key: question for question in protocol.questions}
    for key in answers.keys() - questions.keys():
        raise InputError(f"The protocol has no question “{key!s:.70}”.")
    return {
        key: _answer(questions[key], reply)
        for key, reply in answers.items()
        if reply not in (None, "")
    }


def require_complete(
    protocol: Protocol, marks: Marks, answers: Answers, *, asked: Collection[str] | None = None
) -> None:
    """Raise `InputError` unless every required input and question has been dealt with.

    `not visible` counts, and so does a point that an outline gives. `asked` holds the keys of
    the inputs that a round asks for. If that is only some, it wants each of them, optional or not.
    """
    present = with_derived(protocol, marks)
    picked = asked is not None and len(set(asked)) < len(protocol.inputs)
    required = (i for i in protocol.inputs if (i.key in (asked or ()) if picked else i.required))
    if missing := [entry.label for entry in required if entry.key not in present]:
        raise InputError(f"Still to place, or to mark as not visible: {', '.join(missing)}.")
    if missing := [q.label for q in protocol.questions if q.required and q.key not in answers]:
        raise InputError(f"Still to answer: {', '.join(missing)}.")


def _mark(entry: Input, given: object, width: float, height: float) -> Mark:
    if not isinstance(given, dict) or not isinstance(points := given.get("points"), list | tuple):
        raise InputError(f"{entry.label}: the mark needs a list of points.")
    least, most = VERTEX_COUNTS[entry.kind]
    if points and not least <= len(points) <= most:
        needed = "one point" if most == 1 else f"{least} to {most:,} points"
        raise InputError(f"{entry.label} needs {needed}, not {len(points):,}.")
    mark = Mark(points=[_point(entry, point, width, height) for point in points])
    if points and entry.kind == "circle":
        mark["radius"] = _number(given.get("radius"), f"{entry.label}: the radius")
        if not 0 < mark["radius"] <= width + height:
            raise InputError(f"{entry.label}: the radius must be above zero and fit the image.")
    if "origin" in given:
        if given["origin"] not in _ORIGINS:
            raise InputError(f"{entry.label}: the origin must be one of {', '.join(_ORIGINS)}.")
        mark["origin"] = given["origin"]
    if given.get("uncertainty") is not None:
        mark["uncertainty"] = _number(given["uncertainty"], f"{entry.label}: the uncertainty")
        if mark["uncertainty"] < 0:
            raise InputError(f"{entry.label}: the uncertainty is negative.")
    return mark


def _point(entry: Input, given: object, width: float, height: float) -> list[float]:
    if not isinstance(given, list | tuple) or len(given) != 2:
        raise InputError(f"{entry.label}: each point must be a pair [x, y].")
    what = f"{entry.label}: a coordinate"
    x, y = _number(given[0], what), _number(given[1], what)
    if not (0 <= x <= width and 0 <= y <= height):
        raise InputError(
            f"{entry.label}: ({x:g}, {y:g}) is outside the image of {width:g}×{height:g} pixels."
        )
    return [x, y]


def _number(given: object, what: str) -> float:
    # Comparing, unlike `math.isfinite`, also copes with an integer too large for a float.
    if isinstance(given, bool) or not isinstance(given, int | float) or not abs(given) < 1e300:
        raise InputError(f"{what} is not a finite number.")
    return float(given)


def _answer(question: Question, reply: object) -> str | float:
    if question.kind == "number":
        number = _number(reply, f"{question.label}: the answer")
        least = -math.inf if question.minimum is None else question.minimum
        most = math.inf if question.maximum is None else question.maximum
        if not least <= number <= most:
            bound = f"at least {least:g}" if number < least else f"at most {most:g}"
            raise InputError(f"{question.label}: the answer must be {bound}.")
        return number
    if question.kind == "choice" and reply not in question.choices:
        raise InputError(f"{question.label}: choose one of {', '.join(question.choices)}.")
    if not isinstance(reply, str) or len(reply) > MAX_ANSWER_CHARACTERS or "\0" in reply:
        raise InputError(
            f"{question.label}: give text of at most {MAX_ANSWER_CHARACTERS:,} characters."
        )
    return reply
