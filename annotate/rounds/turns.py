"""What happens to an assignment once the queue has made it."""

from datetime import timedelta
from uuid import UUID

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from annotate.rounds import seats
from annotate.rounds.models import Assignment, Round
from annotate.site.prepared import Parameter, prepared, prepared_update
from annotate.studies import audit
from annotate.studies.models import Member
from morphometry.errors import InputError

State = Assignment.State
Update = tuple[QuerySet[Assignment], dict[str, object]]
MAX_NOTE_LENGTH = 2000
SEEN_PRECISION = timedelta(minutes=1)
"""Spares a write to the disk when the queue has only just opened the assignment."""


def accessible_assignments(member: Member) -> QuerySet[Assignment]:
    """The member's assignments whose film, draft and reading they may see now.

    Once a later round has given them a case, what they did with it before is out of reach.
    """
    return _within_reach(member.pk).filter(round__purpose__in=_purposes(member))


def find_assignment(member: Member, token: UUID) -> Assignment | None:
    """The one of `accessible_assignments` with this token, with its round and its case."""
    assignment = _by_token.first(member.pk, token)
    if assignment is None or assignment.round.purpose not in _purposes(member):
        return None
    assignment.reader = member
    return assignment


def _purposes(member: Member) -> list[Round.Purpose]:
    reading = [Round.Purpose.READING, Round.Purpose.CONCORDANCE] if member.is_reader else []
    return [*reading, Round.Purpose.ADJUDICATION] if member.is_adjudicator else reading


def _within_reach(reader_id: int) -> QuerySet[Assignment]:
    later = Assignment.objects.filter(
        case=OuterRef("case"), reader=reader_id, pk__gt=OuterRef("pk")
    )
    return Assignment.objects.filter(
        Q(state=State.OPEN) | ~Exists(later),
        reader=reader_id,
        round__closed_at=None,
        case__exclusion_reason="",
        case__burned_in=False,
    )


@prepared
def _by_token(reader: Parameter, token: Parameter) -> QuerySet[Assignment]:
    return _within_reach(reader).filter(token=token).select_related("round", "case")


def open_assignment(assignment: Assignment) -> None:
    """Note that the reader sees the film. That keeps their seat, and starts a wash-out anew."""
    now = timezone.now()
    if assignment.seen_at and now - assignment.seen_at < SEEN_PRECISION:
        return
    assignment.opened_at, assignment.seen_at = assignment.opened_at or now, now
    _note_seen(assignment.pk, assignment.opened_at, assignment.seen_at)


@prepared_update
def _note_seen(pk: Parameter, opened_at: Parameter, seen_at: Parameter) -> Update:
    return Assignment.objects.filter(pk=pk), {"opened_at": opened_at, "seen_at": seen_at}


def finish_assignment(assignment: Assignment, *, skipped: bool = False, flag: str = "") -> None:
    """Mark it submitted or skipped, in the transaction that stores the reading.

    The row stays locked until that transaction ends. A revision finishes it again.
    """
    _require_changeable(assignment)
    state, now = State.SKIPPED if skipped else State.SUBMITTED, timezone.now()
    if skipped or not _submit_seated(assignment.pk, flag, now):
        turn = Assignment.objects.filter(pk=assignment.pk)
        if skipped:
            turn = turn.filter(return_note="").exclude(state=State.SUBMITTED)
        elif not seats.hold_seat(assignment.round, assignment.case_id):
            raise InputError("This case has gone to another reader in the meantime.")
        if not turn.update(state=state, flag=flag, finished_at=now):
            raise InputError("This case has a reading already. Flag it instead of skipping it.")
    assignment.state, assignment.flag, assignment.finished_at = state, flag, now


@prepared_update
def _submit_seated(pk: Parameter, flag: Parameter, now: Parameter) -> Update:
    seated = Assignment.objects.filter(pk=pk, state__in=seats.SEATED)
    return seated, {"state": State.SUBMITTED, "flag": flag, "finished_at": now}


def _require_changeable(assignment: Assignment) -> None:
    assignment.reader.study.require_unlocked()
    if assignment.round.closed_at:
        raise InputError(f"{assignment.round} is closed.")
    if assignment.case.exclusion_reason:
        raise InputError("This case has been excluded from the study.")


@transaction.atomic
def return_reading(*, assignment: Assignment, note: str, actor: Member | None) -> None:
    """Put a case back at the head of its reader's queue. The reading counts until it is revised."""
    _require_changeable(assignment)
    reader = assignment.reader
    if not 0 < len(note.strip()) <= MAX_NOTE_LENGTH or "\0" in note:
        raise InputError(f"Say what to look at again, in at most {MAX_NOTE_LENGTH:,} characters.")
    if assignment.round.purpose == Round.Purpose.ADJUDICATION:
        raise InputError("An adjudication is not returned. Adjudicate the case again instead.")
    if not reader.user_id or reader.removed_at or not assignment.round.includes(reader):
        raise InputError(f"{reader} no longer reads in this round, or cannot sign in.")
    turn = accessible_assignments(reader).filter(pk=assignment.pk, state=State.SUBMITTED)
    if not turn.update(state=State.OPEN, return_note=note.strip()):
        raise InputError(
            "This reading cannot be returned: the reader has it already, has had the case in a"
            " later round, or no longer reads."
        )
    audit.record(reader.study, actor, "reading.returned", case=assignment.case_id, member=reader.pk)


def release_assignments(reader: Member) -> None:
    """Give the cases that a reader has in hand back to the pool."""
    in_hand = reader.assignments.filter(state=State.OPEN)
    in_hand.exclude(return_note="").update(state=State.SUBMITTED)
    in_hand.update(state=State.RELEASED)
