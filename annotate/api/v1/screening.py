"""Deciding which cases belong in a study."""

from rest_framework import serializers as s

from annotate.api.routing import STUDY, Routes
from annotate.api.shapes import Counted, JobStatus, Shape, json_of
from annotate.api.v1.cases import CASE, CaseIds, case_or_404, chosen_cases
from annotate.jobs.models import Job
from annotate.rounds import proposals, screening
from annotate.studies.models import Member, Role

routes = Routes("Screening")


class Exclusion(CaseIds):
    reason = s.CharField(max_length=screening.MAX_REASON_LENGTH)


class Keeping(Shape):
    for_concordance = s.BooleanField(default=False)


class Proposals(Shape):
    job = JobStatus(allow_null=True)
    cases = json_of(dict[str, list[int]], help_text="Case ids, by the key of the rule they meet.")


@routes.post(f"{STUDY}cases/exclude/", Role.MANAGER, body=Exclusion, reply=Counted)
def exclude_cases(member: Member, *, cases: list[int], reason: str) -> dict[str, int]:
    """Leave cases out of all reading and results. The flow chart counts them by reason."""
    chosen = chosen_cases(member, cases)
    count = screening.exclude_cases(study=member.study, cases=chosen, reason=reason, actor=member)
    return {"cases": count}


@routes.post(f"{STUDY}cases/include/", Role.MANAGER, body=CaseIds, reply=Counted)
def include_cases(member: Member, *, cases: list[int]) -> dict[str, int]:
    """Mark cases as fit for the study, taking back any exclusion."""
    chosen = chosen_cases(member, cases)
    return {"cases": screening.include_cases(study=member.study, cases=chosen, actor=member)}


@routes.post(f"{CASE}keep/", Role.MANAGER, body=Keeping)
def keep_case(member: Member, pk: int, *, for_concordance: bool) -> None:
    """Pass a case: for the study itself, or set aside for a concordance round."""
    screening.keep_case(case=case_or_404(member, pk), for_concordance=for_concordance, actor=member)


@routes.post(f"{STUDY}proposed-exclusions/", Role.MANAGER, reply=JobStatus, status=202)
def find_exclusions(member: Member) -> Job:
    """Search for the cases that meet the protocol's computed exclusions."""
    return proposals.request_search(member.study)


@routes.get(f"{STUDY}proposed-exclusions/", Role.MANAGER, reply=Proposals)
def get_proposed_exclusions(member: Member) -> dict[str, object]:
    """What the last search found, less the cases that are hidden from you."""
    job = proposals.latest_search(member.study)
    rules = [rule.key for rule in member.study.protocol.exclusions if rule.when]
    return {"job": job, "cases": {key: proposals.proposed(member, job, key) for key in rules}}
