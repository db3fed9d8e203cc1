"""Which case a reader gets next."""

from collections.abc import Collection
from uuid import UUID

from django.db import transaction

from annotate.cases.models import Case
from annotate.learning.models import Suggestion
from annotate.rounds.models import Assignment, Mode, Round
from annotate.studies.models import Member


@transaction.atomic
def next_assignment(*, reader: Member, besides: Collection[UUID] = ()) -> Assignment | None:
    """The reader's oldest open assignment, or a new one; None if nothing is there to read now.

    To preload, name the token of the assignment in hand in `besides`.
    """
    mine = Assignment.objects.filter(reader=reader, round__closed_at=None)
    waiting = mine.filter(state=Assignment.State.OPEN).exclude(token__in=besides)
    if assignment := waiting.order_by("pk").first():
        return assignment
    rounds = reader.study.rounds.filter(purpose=Round.Purpose.READING, closed_at=None)
    for round_ in rounds.order_by("number"):
        cases = Case.objects.included().filter(study=reader.study)
        case = cases.exclude(pk__in=mine.filter(round=round_).values("case")).order_by("?").first()
        if case:
            current = Suggestion.objects.filter(case=case, model_version__is_current=True)
            suggestion = current.first() if round_.mode == Mode.ASSISTED else None
            mode = Mode.ASSISTED if suggestion else Mode.BLIND
            return Assignment.objects.create(
                round=round_, case=case, reader=reader, mode=mode, suggestion=suggestion
            )
    return None
