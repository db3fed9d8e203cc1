"""Results stay hidden from a member for as long as they could get those cases to read blind."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from annotate.cases.models import Case
from annotate.rounds import pool
from annotate.rounds.models import Assignment, Mode, Round
from annotate.studies import audit
from annotate.studies.models import Member, Study


def hidden_cases(member: Member) -> QuerySet[Case]:
    """The cases whose readings, suggestions and values this member must not see yet."""
    in_any_round = Q()
    for round_ in _rounds_that_blind(member):
        in_any_round |= Q(Exists(pool.owed_blind(round_, member).filter(pk=OuterRef("pk"))))
    if not in_any_round:
        return Case.objects.none()
    return Case.objects.filter(in_any_round, study=member.study_id)


def hidden_among(member: Member, case_ids: Collection[int]) -> set[int]:
    return set(hidden_cases(member).filter(pk__in=case_ids).values_list("pk", flat=True))


def is_hidden(member: Member, case: Case) -> bool:
    return bool(hidden_among(member, [case.pk]))


def is_blinded(member: Member) -> bool:
    """Whether results over the whole study, such as a report or an export, must stay hidden.

    An assisted round has blind cases ahead until its last day. They count here only once somebody
    has read them, so the suggestions for `hidden_cases` must be left out even when this is false.
    """
    return any(_at_stake(round_, member).exists() for round_ in _rounds_that_blind(member))


def _rounds_that_blind(member: Member) -> list[Round]:
    return [] if member.unblinded_at else pool.open_rounds(member)


def _at_stake(round_: Round, member: Member) -> QuerySet[Case]:
    cases = pool.owed_blind(round_, member)
    if round_.mode == Mode.BLIND:
        return cases
    read = Assignment.objects.filter(case=OuterRef("pk"), state=Assignment.State.SUBMITTED)
    return cases.filter(Exists(read))


@transaction.atomic
def unblind(*, member: Member) -> None:
    """Show a member the results although they still read. It is logged, reported and final."""
    now = timezone.now()
    if Member.objects.filter(pk=member.pk, unblinded_at=None).update(unblinded_at=now):
        member.unblinded_at = now
        audit.record(member.study, member, "member.unblinded", member=member.pk)


@contextmanager
def noting_unblinded(study: Study, actor: Member | None) -> Iterator[None]:
    """Around a change that sends people back to blind reading after they could see its results.

    Without this, closing a round and opening it again would be a way to unblind off the record.
    """
    sees_results = Q(is_manager=True) | Q(is_analyst=True) | Q(is_adjudicator=True)
    members = study.members.filter(sees_results, removed_at=None, unblinded_at=None)
    could_see = [member.pk for member in members.all() if not is_blinded(member)]
    yield
    read = Assignment.objects.filter(case=OuterRef("pk"), state=Assignment.State.SUBMITTED)
    for member in members.filter(pk__in=could_see):
        if hidden_cases(member).filter(Exists(read)).exists():
            members.filter(pk=member.pk).update(unblinded_at=timezone.now())
            audit.record(study, actor, "member.unblinded", member=member.pk)
