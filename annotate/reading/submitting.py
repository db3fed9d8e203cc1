"""Turning what a reader entered into a reading."""

import math
from collections.abc import Collection

from django.db import transaction
from django.db.models import QuerySet

from annotate.analysis.refresh import schedule_refresh
from annotate.reading.models import Draft, Reading
from annotate.rounds.adjudication import inputs_to_settle
from annotate.rounds.models import Assignment, Mode, Round
from annotate.rounds.turns import finish_assignment
from annotate.site.prepared import Parameter, prepared
from annotate.studies.blinding import mark_unblinded, would_unblind
from morphometry.errors import InputError
from morphometry.marks import Answers, Mark, Marks, Origin
from morphometry.protocols import (
    Evaluation,
    evaluate,
    failed_checks,
    require_complete,
    validate_answers,
    validate_marks,
)
from morphometry.protocols.reading import FailedCheck

LONGEST_TEXT = 2000
MOST_SECONDS = 24 * 60 * 60
UNMOVED_PX = 0.005
"""Room for a script that rounds a suggestion, and far less than a hand can move a point."""


class UnconfirmedError(InputError):
    """The marks fail checks that the reader has not confirmed."""

    def __init__(self, warnings: list[FailedCheck]) -> None:
        super().__init__(" ".join(warning["message"] for warning in warnings))
        self.warnings = warnings


class OutdatedError(InputError):
    """The work starts from a reading that is no longer the live one."""

    def __init__(self) -> None:
        super().__init__("This case was submitted from another tab or device in the meantime.")


def submit_reading(
    *,
    assignment: Assignment,
    marks: object,
    answers: object = None,
    comment: str = "",
    flag: str = "",
    seconds: float | None = None,
    confirmed: Collection[str] = (),
    revision: int | None = None,
) -> Reading:
    """Store a reader's work. Sending the same work again returns the same reading.

    `marks` and `answers` may be any JSON: they are checked here. `confirmed` holds the keys of the
    failed checks that the reader stands by. `revision` is that of the reading which the work
    started from, 0 for none; if it is given, a newer reading is never superseded unseen.
    """
    study = assignment.reader.study
    marks = _with_origins(clean_marks(assignment, marks), assignment)
    answers = validate_answers(study.protocol, {} if answers is None else answers)
    comment, flag = clean_text(comment, "comment"), clean_text(flag, "reason")
    if seconds is not None and not 0 <= seconds <= MOST_SECONDS:
        raise InputError(f"The active time must be from 0 to {MOST_SECONDS:,} seconds.")
    require_complete(study.protocol, marks, answers, asked=asked_keys(assignment))
    if not marks and not answers:
        raise InputError("Nothing has been placed. To pass over this case, skip it with a reason.")
    blind, spacing = assignment.mode == Mode.BLIND, assignment.case.spacing_mm
    warnings = failed_checks(study.protocol, marks, spacing, answers, blind=blind)
    if any(warning["key"] not in confirmed for warning in warnings):
        raise UnconfirmedError(warnings)

    with transaction.atomic():
        # This locks the assignment's row, so two submissions of one case take turns.
        finish_assignment(assignment, flag=flag)
        Draft.objects.filter(pk=assignment.pk).delete()
        live = live_reading(assignment)
        if live and (live.marks, live.answers, live.comment) == (marks, answers, comment):
            return live
        latest = live.revision if live else 0
        if revision not in (None, latest):
            raise OutdatedError
        if would_unblind(assignment):
            mark_unblinded(assignment.reader)
        if live:
            Reading.objects.filter(pk=live.pk).update(superseded=True)
        reading = Reading.objects.create(
            assignment=assignment,
            revision=latest + 1,
            marks=marks,
            answers=answers,
            comment=comment,
            seconds=seconds,
            protocol_version_id=study.protocol_version_id,
        )
        schedule_refresh(study, assignment.case_id)
    return reading


@transaction.atomic
def skip_assignment(*, assignment: Assignment, reason: str) -> None:
    """Pass over a case. The reader can still come back to it until the round closes."""
    if not (reason := clean_text(reason, "reason")):
        raise InputError("Give a reason for skipping this case.")
    finish_assignment(assignment, skipped=True, flag=reason)


def live_reading(assignment: Assignment) -> Reading | None:
    return _live.first(assignment.pk)


@prepared
def _live(assignment: Parameter) -> QuerySet[Reading]:
    return Reading.objects.filter(assignment=assignment, superseded=False)


def asked_keys(assignment: Assignment) -> list[str]:
    if assignment.round.purpose == Round.Purpose.ADJUDICATION:
        return inputs_to_settle(assignment)
    return [entry.key for entry in assignment.round.asked_inputs(assignment.reader.study.protocol)]


def clean_marks(assignment: Assignment, marks: object) -> Marks:
    """Marks, complete or not, that lie on the case's film and that its round asks for."""
    protocol, case = assignment.reader.study.protocol, assignment.case
    cleaned = validate_marks(protocol, marks, width=case.width, height=case.height)
    for key in cleaned.keys() - asked_keys(assignment):
        raise InputError(f"This round does not ask for {protocol.inputs_by_key[key].label}.")
    return cleaned


def clean_text(text: str, what: str) -> str:
    if len(text) > LONGEST_TEXT or "\0" in text:
        raise InputError(f"The {what} must be text of at most {LONGEST_TEXT:,} characters.")
    return text.strip()


def evaluate_for_reader(assignment: Assignment, marks: Marks, answers: Answers) -> Evaluation:
    """What follows from a reader's marks, less all that a blind reader must not learn."""
    protocol, spacing = assignment.reader.study.protocol, assignment.case.spacing_mm
    return evaluate(protocol, marks, spacing, answers, blind=assignment.mode == Mode.BLIND)


def shown_suggestion(assignment: Assignment) -> Marks | None:
    if assignment.mode == Mode.BLIND or not assignment.suggestion:
        return None
    asked = asked_keys(assignment)
    return {key: mark for key, mark in assignment.suggestion.marks.items() if key in asked}


def geometry_of(mark: Mark) -> Mark:
    """A mark without its origin and its uncertainty."""
    if "radius" in mark:
        return Mark(points=mark["points"], radius=mark["radius"])
    return Mark(points=mark["points"])


def _with_origins(marks: Marks, assignment: Assignment) -> Marks:
    """Whatever the sender claims, an origin comes from the suggestion that was shown."""
    suggestion = shown_suggestion(assignment) or {}
    return {
        key: {**geometry_of(mark), "origin": _origin(mark, suggestion.get(key))}
        for key, mark in marks.items()
    }


def _origin(mark: Mark, suggested: Mark | None) -> Origin:
    if suggested is None:
        return "placed"
    unmoved = (
        len(mark["points"]) == len(suggested["points"])
        and max(map(math.dist, mark["points"], suggested["points"]), default=0) <= UNMOVED_PX
        and abs(mark.get("radius", 0) - suggested.get("radius", 0)) <= UNMOVED_PX
    )
    return "accepted" if unmoved else "corrected"
