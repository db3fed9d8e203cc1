"""The sample size that a study plans for."""

from typing import Literal, TypedDict

from django.db import transaction

from annotate.studies import audit
from annotate.studies.models import Member, Study
from morphometry.agreement.sample_size import cases_for_test, cases_for_width


class Plan(TypedDict):
    """What `Study.plan` holds."""

    method: Literal["precision", "test"]
    icc: float
    readers: int
    width: float
    lowest_icc: float
    power: float
    cases: int
    sentence: str


def calculate_plan(
    *,
    method: Literal["precision", "test"],
    icc: float,
    readers: int,
    width: float = 0.2,
    lowest_icc: float = 0.6,
    power: float = 0.8,
) -> Plan:
    """The cases needed for an interval of some `width`, or to rule out `lowest_icc`."""
    if method == "precision":
        cases = cases_for_width(icc=icc, readers=readers, width=width).cases
        aim = f"a 95% confidence interval {width:g} wide (Bonett, 2002)"
    else:
        cases = cases_for_test(
            icc_null=lowest_icc, icc_expected=icc, readers=readers, power=power
        ).cases
        aim = (
            f"{power:.0%} power to show that it exceeds {lowest_icc:g}, at a one-sided level of"
            " 0.05 (Walter, Eliasziw and Donner, 1998)"
        )
    sentence = f"With {readers} readers and an expected ICC of {icc:g}, {cases:,} cases give {aim}."
    return Plan(
        method=method,
        icc=icc,
        readers=readers,
        width=width,
        lowest_icc=lowest_icc,
        power=power,
        cases=cases,
        sentence=sentence,
    )


@transaction.atomic
def save_plan(*, study: Study, plan: Plan, actor: Member | None) -> None:
    """The log keeps every plan, so that one made after the readings cannot pass for the first."""
    study.require_unlocked()
    study.plan = plan
    study.save(update_fields=["plan"])
    audit.record(study, actor, "study.planned", cases=plan["cases"], readers=plan["readers"])
