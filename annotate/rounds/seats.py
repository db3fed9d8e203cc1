"""A case has `readers_per_case` seats in a round, and an open or submitted assignment takes one."""

from datetime import timedelta

from django.db.models import Q
from django.utils import timezone

from annotate.cases.models import Case
from annotate.rounds.models import Assignment, Round

ABANDONED_AFTER = timedelta(days=2)
SEATED = (Assignment.State.OPEN, Assignment.State.SUBMITTED)


def untouched_for(period: timedelta) -> Q:
    """Assignments that their reader has not been given, opened or finished within `period`."""
    since = timezone.now() - period
    return (
        (Q(finished_at__lt=since) | Q(finished_at=None, created_at__lt=since))
        & (Q(seen_at__lt=since) | Q(seen_at=None))
    )  # fmt: skip


def abandoned() -> Q:
    """Assignments whose seat another reader may take. A returned one holds a reading."""
    return Q(state=Assignment.State.OPEN, return_note="") & untouched_for(ABANDONED_AFTER)


def hold_seat(round_: Round, case_id: int) -> bool:
    """Whether the case has room for one more reader, if need be in an abandoned seat.

    Call it in the transaction that takes the seat: others wait for the case until that ends.
    """
    if round_.readers_per_case is None:
        return True
    list(Case.objects.select_for_update(no_key=True).filter(pk=case_id).values("pk"))
    seated = Assignment.objects.filter(round=round_, case=case_id, state__in=SEATED)
    taken = seated.count()
    if taken >= round_.readers_per_case:
        taken -= seated.filter(abandoned()).update(state=Assignment.State.RELEASED)
    return taken < round_.readers_per_case
