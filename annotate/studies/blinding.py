"""Results stay hidden from a member for as long as they could get those cases to read blind.

One who has been shown results, and reads those cases blind after all, is reported as unblinded.
"""

from collections.abc import Collection

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from annotate.cases.models import Case
from annotate.reading.models import Reading
from annotate.rounds import pool
from annotate.rounds.models import Assignment, Mode, Round, Sighting
from annotate.site.prepared import Parameter, prepared
from annotate.studies import audit
from annotate.studies.models import Member


def hidden_cases(member: Member) -> QuerySet[Case]:
    """The cases whose readings, suggestions and values this member must not see yet."""
    in_any_round = Q()
    for round_ in _rounds_that_blind(member):
        in_any_round |= Q(Exists(pool.owed_blind(round_, member).filter(pk=OuterRef("pk"))))
    if not in_any_round:
        return Case.objects.none()
    return Case.objects.filter(in_any_round, study=member.study_id)


def not_hidden(member: Member, field: str = "case") -> Q:
    """A filter for a page of rows. It looks only at their cases, where `in` would look at all."""
    return Q(~Exists(hidden_cases(member).filter(pk=OuterRef(field))))


def hidden_among(member: Member, case_ids: Collection[int]) -> set[int]:
    return set(hidden_cases(member).filter(pk__in=case_ids).values_list("pk", flat=True))


def is_hidden(member: Member, case: Case) -> bool:
    return bool(hidden_among(member, [case.pk]))


def is_blinded(member: Member) -> bool:
    """Whether results over the whole study, such as a report or an export, must stay hidden.

    An assisted round has blind cases ahead until its last day. They count here only once somebody
    has read them, so the suggestions for `hidden_cases` must be left out even when this is false.
    """
    unfinished = (r for r in _rounds_that_blind(member) if not pool.has_done_all(r, member))
    return any(_at_stake(round_, member).exists() for round_ in unfinished)


def _rounds_that_blind(member: Member) -> list[Round]:
    return [] if member.waived_blinding else pool.open_rounds(member)


def _at_stake(round_: Round, member: Member) -> QuerySet[Case]:
    cases = pool.owed_blind(round_, member)
    if round_.mode == Mode.BLIND:
        return cases
    read = Assignment.objects.filter(case=OuterRef("pk"), state=Assignment.State.SUBMITTED)
    return cases.filter(Exists(read))


@transaction.atomic
def unblind(*, member: Member) -> None:
    """Show a member the results although they still read. It is logged, reported and final."""
    mark_unblinded(member)
    member.waived_blinding = True
    member.save(update_fields=["waived_blinding"])


def mark_unblinded(member: Member) -> None:
    """Have the log and the report say that the member's readings are not blind from now on."""
    now = timezone.now()
    if Member.objects.filter(pk=member.pk, unblinded_at=None).update(unblinded_at=now):
        member.unblinded_at = now
        audit.record(member.study, member, "member.unblinded", member=member.pk)


def note_results_seen(member: Member, case: Case | None = None) -> None:
    """Call when a member is given one case's results, or without `case` those of the study."""
    now = timezone.now()
    if not member.sightings.filter(case=case).update(seen_at=now):
        member.sightings.get_or_create(case=case, defaults={"seen_at": now})


def would_unblind(assignment: Assignment) -> bool:
    """Whether a reading here would be its reader's first "blind" one after seeing its results.

    They may be revising it, or a round may have been added, reopened or changed since they looked.
    """
    counts = assignment.mode == Mode.BLIND and assignment.round.purpose == Round.Purpose.READING
    if not counts or assignment.reader.unblinded_at:
        return False
    return bool(_sightings(assignment.reader_id, assignment.case_id))


@prepared
def _sightings(member: Parameter, case: Parameter) -> QuerySet[Sighting, int]:
    read = Reading.objects.filter(assignment__case=case, created_at__lt=OuterRef("seen_at"))
    seen = Q(member=member, case=case) | Q(Exists(read), member=member, case=None)
    return Sighting.objects.filter(seen).values_list("pk", flat=True)
