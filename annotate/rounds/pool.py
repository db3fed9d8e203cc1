"""Which cases a round holds for a reader. The queue and the blinding both go by these rules."""

from collections.abc import Hashable
from datetime import datetime, timedelta

from django.db.models import Exists, F, Func, IntegerField, Model, OuterRef, Q, QuerySet, Subquery
from django.db.models.expressions import Combinable
from django.db.models.lookups import LessThan
from django.utils import timezone

from annotate.cases.models import Case
from annotate.learning.models import ModelVersion, Suggestion
from annotate.rounds import draws, seats
from annotate.rounds.models import Assignment, Mode, Round
from annotate.site.prepared import Parameter, PreparedQuery, prepared
from annotate.studies.models import Member

State = Assignment.State
UNFINISHED = [State.OPEN, State.RELEASED]
_checks: dict[Hashable, PreparedQuery[Case]] = {}


def open_rounds(reader: Member) -> list[Round]:
    """The rounds that can give this member cases, in the order in which they do."""
    if not reader.is_reader or reader.removed_at or reader.study.locked_at:
        return []
    return [round_ for round_ in _open_rounds(reader.study_id) if round_.includes(reader)]


@prepared
def _open_rounds(study: Parameter) -> QuerySet[Round]:
    purposes = [Round.Purpose.CONCORDANCE, Round.Purpose.READING]
    rounds = Round.objects.filter(study=study, purpose__in=purposes, closed_at=None)
    return rounds.order_by("purpose", "number")


def team(round_: Round) -> list[int]:
    """The ids of those who can read in a round today."""
    chosen = round_.reader_ids
    return [pk for pk in _readers(round_.study_id) if not chosen or pk in chosen]


@prepared
def _readers(study: Parameter) -> QuerySet[Member, int]:
    return Member.objects.readers().filter(study=study).order_by("pk").values_list("pk", flat=True)


def covered(round_: Round) -> QuerySet[Case]:
    """The cases that a round is about."""
    cases = Case.objects.filter(_belongs(round_), study=round_.study_id)
    return cases.filter(subset_rounds=round_) if round_.subset_size else cases


def _belongs(round_: Round) -> Q:
    for_concordance = round_.purpose == Round.Purpose.CONCORDANCE
    return Q(width__gt=0, exclusion_reason="", for_concordance=for_concordance)


def owed(round_: Round, reader: Member) -> QuerySet[Case]:
    """The cases that the reader has in hand or could still get, now or after a wait."""
    cases = covered(round_).filter(_new_to(reader.pk, round_, or_in=UNFINISHED))
    if round_.readers_per_case:
        in_hand = _turns(round=round_, reader=reader, state=State.OPEN)
        cases = cases.filter(~_fills(round_, _turns(state=State.SUBMITTED)) | Exists(in_hand))
    if earlier := round_.repeats:
        comes_round = Q(Exists(_turns(round=earlier, reader=reader, state=State.SUBMITTED)))
        if not earlier.closed_at and earlier.includes(reader):
            comes_round |= Q(Exists(owed(earlier, reader).filter(pk=OuterRef("pk"))))
        cases = cases.filter(comes_round)
    return cases


def has_done_all(round_: Round, reader: Member) -> bool:
    """Whether the reader has submitted or skipped every case of a round that all read in full.

    Nothing is `owed` then, and counting tells that several times sooner than looking at each case.
    It is one statement, so that a case cannot change sides between the counts.
    """
    if round_.subset_size or round_.readers_per_case:
        return False
    done = reader.assignments.filter(round=round_, state__in=[State.SUBMITTED, State.SKIPPED])
    others = Case.objects.filter(~_belongs(round_), study=round_.study_id)
    strays = round_.assignments.filter(reader=reader, case__in=others).exclude(state__in=UNFINISHED)
    left = _count(covered(round_)) - _count(done) + _count(strays)
    return Round.objects.alias(left=left).filter(pk=round_.pk, left=0).exists()


def _count(rows: QuerySet[Model]) -> Subquery:
    return Subquery(rows.values(count=Func(template="COUNT(*)", output_field=IntegerField())))


def available(round_: Round, reader: Member) -> QuerySet[Case]:
    """The cases that the reader could be given at this moment."""
    return _available(round_, reader.pk, *_lines(round_))


def past_washout(cases: QuerySet[Case], round_: Round, reader: Member) -> QuerySet[Case]:
    """The same `available` cases, found more quickly when most of a repeat round still waits."""
    if not round_.repeats_id or not round_.washout_days:
        return cases
    long_ago = Q(finished_at__lt=_lines(round_)[1]) | Q(finished_at=None)
    first_time = reader.assignments.filter(long_ago, state=State.SUBMITTED, round=round_.repeats_id)
    return cases.filter(pk__in=first_time.values("case")) if first_time.exists() else cases.none()


def available_case(round_: Round, reader: Member, case_id: int) -> Case | None:
    """That case, if it is `available`. Every save asks, so the query is compiled once a round."""
    rules = (round_.pk, round_.seed, round_.readers_per_case, round_.repeats_id, round_.subset_size)
    if rules not in _checks:
        _checks[rules] = prepared(
            lambda case, who, left, seen: _available(round_, who, left, seen).filter(pk=case)
        )
    return _checks[rules].first(case_id, reader.pk, *_lines(round_))


def _lines(round_: Round) -> tuple[datetime, datetime]:
    """Before these moments, an open assignment is abandoned and an earlier one is washed out."""
    return seats.abandonment_line(), timezone.now() - timedelta(days=round_.washout_days)


def _available(
    round_: Round, reader_id: int, abandonment_line: datetime, washout_line: datetime
) -> QuerySet[Case]:
    rules: list[Q | Combinable] = [_new_to(reader_id, round_, or_in=[State.RELEASED])]
    if round_.readers_per_case:
        # The first rule follows from the second, but it is answered from an index alone.
        rules.append(~_fills(round_, _turns(state=State.SUBMITTED)))
        seated = _turns(~seats.abandoned(abandonment_line), state__in=seats.SEATED)
        rules.append(~_fills(round_, seated))
    if round_.repeats_id:
        first_time = _turns(round=round_.repeats_id, reader=reader_id, state=State.SUBMITTED)
        rules.append(Exists(first_time))
    if round_.number > 1:
        in_hand = Q(state=State.OPEN, round__closed_at=None)
        too_recent = in_hand | ~seats.untouched_since(washout_line)
        rules.append(~Exists(_turns(too_recent, ~Q(round=round_), reader=reader_id)))
    # A film that may show its patient's name waits until a manager has checked it.
    return covered(round_).filter(*rules, burned_in=False)


def own_share(cases: QuerySet[Case], round_: Round, reader: Member) -> QuerySet[Case]:
    """Of `cases`, those that balanced overlap leaves to this reader, and those that others left."""
    size, readers = round_.readers_per_case or 0, team(round_)
    if not is_shared_out(round_) or len(readers) <= size or reader.pk not in readers:
        return cases
    panels = draws.panels(readers=len(readers), size=size)
    place = readers.index(reader.pk)
    mine = [number for number, panel in enumerate(panels) if place in panel]
    left = _turns(Q(state__in=[State.SKIPPED, State.RELEASED]) | seats.abandoned(), round=round_)
    return cases.alias(panel=draws.panel_number(round_, len(panels))).filter(
        Q(panel__in=mine) | Exists(left)
    )


def is_shared_out(round_: Round) -> bool:
    """With one reader a case there is no overlap to balance, and whoever comes first reads it."""
    return round_.balanced and (round_.readers_per_case or 0) > 1


def usable_suggestions(study_id: int) -> QuerySet[Suggestion]:
    """What may pre-fill a case, best first. Earlier models stand in for the current one."""
    current = ModelVersion.objects.filter(study=study_id, is_current=True)
    suggestions = (
        Suggestion.objects.published()
        .filter(
            Q(model_version__is_current=True) | ~Q(model_version__kind=ModelVersion.Kind.OUTSIDE),
            Exists(current),
            model_version__withdrawn_at=None,
        )
        .exclude(marks={})
    )
    return suggestions.order_by("-model_version__is_current", "-pk")


def is_drawn_blind(round_: Round, case_id: int) -> bool:
    return draws.draw(case_id, round_, "mode") < int(round_.blind_share * draws.PRIME)


def owed_blind(round_: Round, reader: Member) -> QuerySet[Case]:
    """Of the cases that are `owed`, those that would be read without a suggestion."""
    cases = owed(round_, reader)
    if round_.mode == Mode.BLIND:
        return cases
    drawn = LessThan(draws.draw(F("pk"), round_, "mode"), int(round_.blind_share * draws.PRIME))
    suggested = Exists(usable_suggestions(round_.study_id).filter(case=OuterRef("pk")))
    given_blind = Exists(_turns(round=round_, reader=reader, mode=Mode.BLIND))
    return cases.filter(Q(drawn) | ~suggested | given_blind)


def _turns(*conditions: Q, **fields: object) -> QuerySet[Assignment]:
    """Assignments at the case of the query around this one."""
    return Assignment.objects.filter(*conditions, case=OuterRef("pk"), **fields)


def _new_to(reader_id: int, round_: Round, *, or_in: list[State]) -> Q:
    """The reader has no assignment at the case, or one in these states, of which there are few."""
    unfinished = Assignment.objects.filter(reader=reader_id, state__in=or_in, round=round_)
    return ~Exists(_turns(round=round_, reader=reader_id)) | Q(pk__in=unfinished.values("case"))


def _fills(round_: Round, turns: QuerySet[Assignment]) -> Exists:
    """There are as many of these assignments in the round as the case has seats."""
    return Exists(turns.filter(round=round_)[(round_.readers_per_case or 1) - 1 :])


def wanting_readers(suggestions: QuerySet[Suggestion], round_: Round) -> QuerySet[Suggestion]:
    """Without those whose case has all its readings, which an index alone can tell."""
    if not round_.readers_per_case:
        return suggestions
    read = Assignment.objects.filter(case=OuterRef("case"), state=State.SUBMITTED)
    return suggestions.filter(~_fills(round_, read))
