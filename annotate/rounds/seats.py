"""A case has `readers_per_case` seats in a round, and an open or submitted assignment takes one."""

from datetime import datetime, timedelta

from django.db.models import Q, QuerySet
from django.utils import timezone

from annotate.cases.models import Case
from annotate.rounds.models import Assignment, Round
from annotate.site.prepared import Parameter, prepared

ABANDONED_AFTER = timedelta(days=2)
SEATED = (Assignment.State.OPEN, Assignment.State.SUBMITTED)


def untouched_since(moment: datetime) -> Q:
    """Assignments that their reader has not been given, opened or finished since then."""
    finished = Q(finished_at__lt=moment) | Q(finished_at=None, created_at__lt=moment)
    return finished & (Q(seen_at__lt=moment) | Q(seen_at=None))


def abandonment_line() -> datetime:
    return timezone.now() - ABANDONED_AFTER


def abandoned(line: datetime | None = None) -> Q:
    """Assignments whose seat another reader may take. A returned one holds a reading."""
    unfinished = Q(state=Assignment.State.OPEN, return_note="")
    return unfinished & untouched_since(line or abandonment_line())


def hold_seat(round_: Round, case_id: int) -> bool:
    """Whether the case has room for one more reader, if need be in an abandoned seat.

    Call it in the transaction that takes the seat: others wait for the case until that ends.
    """
    if round_.readers_per_case is None:
        return True
    _lock(case_id)
    taken = _seated(round_.pk, case_id)
    if len(taken) < round_.readers_per_case:
        return True
    left = Assignment.objects.filter(abandoned(), pk__in=taken)
    return len(taken) - left.update(state=Assignment.State.RELEASED) < round_.readers_per_case


@prepared
def _lock(case: Parameter) -> QuerySet[Case, int]:
    return Case.objects.select_for_update(no_key=True).filter(pk=case).values_list("pk", flat=True)


@prepared
def _seated(round_: Parameter, case: Parameter) -> QuerySet[Assignment, int]:
    seated = Assignment.objects.filter(round=round_, case=case, state__in=SEATED)
    return seated.values_list("pk", flat=True)
