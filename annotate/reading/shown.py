"""All that a reader's browser is sent about a study and a case.

Whatever is not named here stays on the server: no case's id, name or metadata is, and a
suggestion only in an assisted assignment. frontend/room/types.js has the same shapes.
"""

import zlib

from django.urls import reverse

from annotate.cases.films import describe
from annotate.reading.drafts import draft_fields
from annotate.reading.submitting import asked_keys, geometry_of, live_reading, shown_suggestion
from annotate.rounds.adjudication import anonymous_readings, starting_marks, worst_input
from annotate.rounds.models import Assignment, Mode, Round
from annotate.studies.blinding import is_hidden, would_unblind
from annotate.studies.models import Study
from morphometry.protocols import schematic

Json = dict[str, object]
SEEN_RESULTS = (
    "You have seen results for this case. If you submit new marks, the report will say that you"
    " were unblinded."
)
DRAWN_BLIND = "This film was drawn to be read without suggestions, so that it can test the model."
NO_SUGGESTION = "The model had no suggestion for this film yet. It learns from your readings."


def protocol_json(study: Study) -> Json:
    protocol = study.protocol
    shown = {"key", "kind", "label", "definition", "required"}
    return {
        "checksum": _checksum(study),
        "inputs": [entry.model_dump(include=shown) for entry in protocol.inputs],
        "questions": [question.model_dump() for question in protocol.questions],
        "schematic": schematic(protocol),
    }


def turn_json(assignment: Assignment) -> Json:
    """One assignment, with the reader's own work on it so far."""
    study, asked = assignment.reader.study, asked_keys(assignment)
    url = reverse("reading:assignment", args=[study.slug, assignment.token])
    adjudicating = assignment.round.purpose == Round.Purpose.ADJUDICATION
    suggestion, live = shown_suggestion(assignment), live_reading(assignment)
    revision = live.revision if live else 0
    marks = live.marks if live else starting_marks(assignment) if adjudicating else suggestion or {}
    return {
        "token": assignment.token,
        "url": url,
        "title": _title(assignment),
        "protocol": _checksum(study),
        "asked": asked,
        "film": describe(assignment.case, f"{url}tiles/"),
        "revision": revision,
        "start": {
            "marks": {key: geometry_of(mark) for key, mark in marks.items() if key in asked},
            "answers": live.answers if live else {},
            "comment": live.comment if live else "",
            "flag": assignment.flag if live else "",
            "accepted": list(suggestion) if live and suggestion else [],
            "seconds": (live and live.seconds) or 0,
        },
        "draft": draft_fields(assignment, revision),
        "suggestion": suggestion,
        "notes": _notes(assignment) + ([SEEN_RESULTS] if would_unblind(assignment) else []),
        "others": anonymous_readings(assignment) if adjudicating else [],
    }


def _checksum(study: Study) -> int:
    """The version's number would not do: until it has readings, a version is edited in place."""
    return zlib.crc32(study.protocol_version.source.encode())


def _title(assignment: Assignment) -> str:
    if assignment.round.purpose == Round.Purpose.ADJUDICATION:
        return "Adjudication"
    return f"{assignment.round} · {assignment.mode}"


def _notes(assignment: Assignment) -> list[str]:
    if assignment.state == Assignment.State.SUBMITTED:
        return ["You have submitted this case. Submit again to keep any change."]
    if assignment.state == Assignment.State.SKIPPED:
        return [f"You skipped this case: {assignment.flag}"]
    if assignment.return_note:
        return [f"Returned by a manager: {assignment.return_note}"]
    if assignment.round.purpose == Round.Purpose.ADJUDICATION:
        return [_what_to_settle(assignment)]
    if assignment.mode == Mode.ASSISTED and assignment.suggestion:
        return list(assignment.suggestion.flags)
    if assignment.round.mode == Mode.ASSISTED and assignment.round.purpose == Round.Purpose.READING:
        return [DRAWN_BLIND if assignment.randomised else NO_SUGGESTION]
    return []


def _what_to_settle(assignment: Assignment) -> str:
    task = "You start from the consensus, in blue. What you submit replaces it."
    if is_hidden(assignment.reader, assignment.case):
        return task
    agreed = assignment.case.consensuses.filter(preferred=True).first()
    worst = agreed and worst_input(agreed, assignment.reader.study.protocol)
    return f"The readings differ most at “{worst[0]}”. {task}" if worst else task
