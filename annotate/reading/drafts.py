"""Keeping work that has not been submitted.

A draft holds only the fields that differ from what the case started with, and a save names only
the fields that changed. So two tabs on one case add to each other's work.
"""

from django.db import transaction
from django.db.models import QuerySet
from pydantic import JsonValue

from annotate.reading.models import Draft
from annotate.reading.submitting import (
    MOST_SECONDS,
    OutdatedError,
    asked_keys,
    clean_marks,
    clean_text,
    live_reading,
)
from annotate.rounds.models import Assignment
from annotate.site.prepared import Parameter, prepared
from morphometry.errors import InputError
from morphometry.protocols import validate_answers

Fields = dict[str, JsonValue]


def save_draft(*, assignment: Assignment, revision: int, changes: Fields) -> Fields:
    """Merge changes into the draft of the reading with this revision, and return all its fields."""
    known = _names(assignment)
    # A page may still be clearing what has since left the protocol.
    changes = {name: value for name, value in changes.items() if name in known or value is not None}
    _check(assignment, changes)
    if not changes:
        _require_live(assignment, revision)
        return draft_fields(assignment, revision)
    with transaction.atomic():
        Assignment.objects.select_for_update().only("pk").get(pk=assignment.pk)
        _require_live(assignment, revision)
        fields = draft_fields(assignment, revision) | changes
        Draft(assignment=assignment, revision=revision, fields=fields).save()
    return fields


def draft_fields(assignment: Assignment, revision: int) -> Fields:
    """The draft, less what has left the protocol or the round since it was saved."""
    if not (fields := _fields.first(assignment.pk, revision)):
        return {}
    known = _names(assignment)
    return {name: value for name, value in fields.items() if name in known}


def _names(assignment: Assignment) -> set[str]:
    return {
        *("comment", "flag", "seconds", "accepted"),
        *(f"marks.{key}" for key in asked_keys(assignment)),
        *(f"answers.{question.key}" for question in assignment.reader.study.protocol.questions),
    }


@prepared
def _fields(assignment: Parameter, revision: Parameter) -> QuerySet[Draft, Fields]:
    return Draft.objects.filter(pk=assignment, revision=revision).values_list("fields", flat=True)


def _require_live(assignment: Assignment, revision: int) -> None:
    live = live_reading(assignment)
    if revision != (live.revision if live else 0):
        raise OutdatedError


def _check(assignment: Assignment, changes: Fields) -> None:
    """What passes here can be submitted, once it is complete."""
    protocol = assignment.reader.study.protocol
    marks: Fields = {}
    answers: Fields = {}
    for name, value in changes.items():
        match name.split("."), value:
            case ["marks", key], None:
                marks[key] = {"points": []}
            case ["marks", key], dict(mark):
                marks[key] = mark
            case ["answers", key], _:
                answers[key] = value
            case ["comment" | "flag"], str(text):
                clean_text(text, name)
            case ["seconds"], int(seconds) | float(seconds) if 0 <= seconds <= MOST_SECONDS:
                pass
            case ["accepted"], list(keys) if all(
                str(key) in protocol.inputs_by_key for key in keys
            ):
                pass
            case _:
                raise InputError(f"A draft cannot hold this value as “{name:.70}”.")
    if clean_marks(assignment, marks) != marks:
        raise InputError("A mark holds only its points and, for a circle, its radius.")
    validate_answers(protocol, answers)
