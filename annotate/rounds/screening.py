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
    if not 0 < len(reason) <= MAX_REASON_LENGTH or "\0" in reason:
        raise InputError(f"An exclusion needs a reason of 1 to {MAX_REASON_LENGTH} characters.")
    return _decide(study, cases, reason, actor, "cases.excluded")


def include_cases(*, study: Study, cases: QuerySet[Case], actor: Member | None) -> int:
    """Mark cases as fit for the study, taking back any exclusion."""
    return _decide(study, cases, "", actor, "cases.included")


@transaction.atomic
def keep_case(*, case: Case, for_concordance: bool, actor: Member | None) -> None:
    """Pass a case in screening: for the study itself, or set aside for a concordance round."""
    if case.for_concordance != for_concordance:
        if case.assignments.exists() or case.subset_rounds.exists():
            raise InputError("A round has already taken this case, so it cannot change sides.")
        case.for_concordance = for_concordance
        case.save(update_fields=["for_concordance"])
    action = "cases.set_aside" if for_concordance else "cases.included"
    _decide(case.study, Case.objects.filter(pk=case.pk), "", actor, action)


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
        audit.record(study, actor, action, case_ids=batch)
    return len(case_ids)
