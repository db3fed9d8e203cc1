"""Deciding which cases belong in a study. An exclusion keeps the case and its readings."""

from django.db import transaction
from django.db.models import QuerySet

from annotate.analysis.refresh import invalidate
from annotate.cases.models import Case
from annotate.rounds.models import Screening
from annotate.studies import audit
from annotate.studies.models import Member, Study
from morphometry.errors import InputError

MAX_REASON_LENGTH = 200
BATCH_SIZE = 500


def exclude_cases(*, study: Study, cases: QuerySet[Case], reason: str, actor: Member | None) -> int:
    """Leave cases out of all reading and results. The flow chart counts them by `reason`."""
    reason = " ".join(reason.split())
    if not 0 < len(reason) <= MAX_REASON_LENGTH:
        raise InputError(f"An exclusion needs a reason of 1 to {MAX_REASON_LENGTH} characters.")
    return _decide(study, cases, reason, actor, "cases.excluded")


def include_cases(*, study: Study, cases: QuerySet[Case], actor: Member | None) -> int:
    """Mark cases as fit for the study, taking back any exclusion."""
    return _decide(study, cases, "", actor, "cases.included")


@transaction.atomic
def set_aside(*, case: Case, aside: bool, actor: Member | None) -> None:
    """Keep a case for a concordance round and out of the study's results, or put it back."""
    case.study.require_unlocked()
    if case.for_concordance == aside:
        return
    if case.assignments.exists() or case.subset_rounds.exists():
        raise InputError("A round has already taken this case, so it stays where it is.")
    case.for_concordance = aside
    case.save(update_fields=["for_concordance"])
    audit.record(case.study, actor, "case.set_aside" if aside else "case.put_back", case=case.pk)


@transaction.atomic
def _decide(
    study: Study, cases: QuerySet[Case], reason: str, actor: Member | None, action: str
) -> int:
    study.require_unlocked()
    case_ids = list(cases.filter(study=study).values_list("pk", flat=True))
    for start in range(0, len(case_ids), BATCH_SIZE):
        batch = case_ids[start : start + BATCH_SIZE]
        changing = Case.objects.filter(pk__in=batch).exclude(exclusion_reason=reason)
        invalidate(study, changing)
        changing.update(exclusion_reason=reason)
        Screening.objects.bulk_create([Screening(pk=pk) for pk in batch], ignore_conflicts=True)
        audit.record(study, actor, action, cases=batch)
    return len(case_ids)
