"""What happens to an assignment once the queue has made it."""

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.db.models.functions import Coalesce
from django.utils import timezone

from annotate.rounds import seats
from annotate.rounds.models import Assignment, Round
from annotate.studies import audit
from annotate.studies.models import Member
from morphometry.errors import InputError

State = Assignment.State
MAX_NOTE_LENGTH = 2000


def accessible_assignments(member: Member) -> QuerySet[Assignment]:
    """The member's assignments whose film, draft and reading they may see now.

    Once a later round has given them a case, what they did with it before is out of reach.
    """
    purposes = []
    if member.is_reader:
        purposes += [Round.Purpose.READING, Round.Purpose.CONCORDANCE]
    if member.is_adjudicator:
        purposes.append(Round.Purpose.ADJUDICATION)
    return Assignment.objects.filter(
        Q(state=State.OPEN) | ~Exists(_later_turns()),
        reader=member,
        round__purpose__in=purposes,
        round__closed_at=None,
        case__exclusion_reason="",
    )


def _later_turns() -> QuerySet[Assignment]:
    return Assignment.objects.filter(
        case=OuterRef("case"), reader=OuterRef("reader"), pk__gt=OuterRef("pk")
    )


def open_assignment(assignment: Assignment) -> None:
    """Note that the reader sees the film. That keeps their seat, and starts a wash-out anew."""
    now = timezone.now()
    Assignment.objects.filter(pk=assignment.pk).update(
        opened_at=Coalesce("opened_at", now), seen_at=now
    )
    assignment.opened_at, assignment.seen_at = assignment.opened_at or now, now


def finish_assignment(assignment: Assignment, *, skipped: bool = False, flag: str = "") -> None:
    """Mark it submitted or skipped, in the transaction that stores the reading.

    The row stays locked until that transaction ends. A revision finishes it again.
    """
    _require_changeable(assignment)
    changes = {
        "state": State.SKIPPED if skipped else State.SUBMITTED,
        "flag": flag,
        "finished_at": timezone.now(),
    }
    turn = Assignment.objects.filter(pk=assignment.pk)
    if skipped:
        if not turn.filter(return_note="").exclude(state=State.SUBMITTED).update(**changes):
            raise InputError("This case has been submitted, so it cannot be skipped. Flag it.")
    elif not turn.filter(state__in=seats.SEATED).update(**changes):
        if not seats.hold_seat(assignment.round, assignment.case_id):
            raise InputError("This case has gone to another reader in the meantime.")
        turn.update(**changes)
    for name, value in changes.items():
        setattr(assignment, name, value)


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
