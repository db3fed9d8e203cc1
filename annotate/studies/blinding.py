"""Results stay hidden from a member for as long as they have those cases to read blind."""

from django.db.models import Exists, OuterRef, QuerySet

from annotate.cases.models import Case
from annotate.rounds.models import Assignment, Mode, Round
from annotate.studies.models import Member


def hidden_cases(member: Member) -> QuerySet[Case]:
    """The cases whose readings, suggestions and values this member must not see yet."""
    if not member.is_reader or member.unblinded_at:
        return Case.objects.none()
    finished = Assignment.objects.filter(
        reader=member, round=OuterRef("pk"), case=OuterRef(OuterRef("pk"))
    ).exclude(state=Assignment.State.OPEN)
    rounds = Round.objects.filter(
        ~Exists(finished), study=member.study, mode=Mode.BLIND, closed_at=None
    )
    return Case.objects.included().filter(Exists(rounds), study=member.study)


def is_blinded(member: Member) -> bool:
    """Whether results over the whole study, such as a report or an export, must stay hidden."""
    return hidden_cases(member).exists()
