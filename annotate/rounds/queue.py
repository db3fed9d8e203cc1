"""Which case a reader gets next.

A reader's order follows from the round's seed, or from the suggestions' usefulness. Finding its
head takes a pass over the study's cases, so each process keeps that head as a *deck*. A deck is
only a hint: every case is checked again when it is served, and losing a deck loses nothing.
"""

from collections.abc import Collection, Hashable
from typing import NamedTuple
from uuid import UUID

from django.core.cache.backends.locmem import LocMemCache
from django.db import IntegrityError, transaction
from django.db.models import Exists, F, OuterRef, QuerySet
from django.utils import timezone

from annotate.cases.models import Case
from annotate.learning.models import ModelVersion, Suggestion
from annotate.rounds import concordance, draws, pool, seats
from annotate.rounds.models import Assignment, Mode, Round
from annotate.studies.models import Member

DECK_SIZE = 250
DECK_SECONDS = 15 * 60


class Deck(NamedTuple):
    round_seed: int
    edition: Hashable
    case_ids: list[int]


_decks = LocMemCache("decks", {"TIMEOUT": DECK_SECONDS, "OPTIONS": {"MAX_ENTRIES": 1000}})


def next_assignment(*, reader: Member, besides: Collection[UUID] = ()) -> Assignment | None:
    """The reader's oldest open assignment, or a new one; None if nothing is there to read now.

    To preload, name the token of the assignment in hand in `besides`.
    """
    rounds = pool.open_rounds(reader)
    if not rounds:
        return None
    if assignment := _in_hand(reader, rounds, besides):
        return assignment
    deck: Deck | None = _decks.get(str(reader.pk))
    # Going on with the deck's round spares a pass over earlier rounds that have run dry.
    dealt_from = deck and deck.case_ids and deck.round_seed
    rounds.sort(key=lambda r: (r.purpose != Round.Purpose.CONCORDANCE, r.seed != dealt_from))
    for round_ in rounds:
        if assignment := _serve(round_, reader, deck):
            return assignment
        if concordance.holds_back(round_, reader):
            return None
    return None


def _in_hand(reader: Member, rounds: list[Round], besides: Collection[UUID]) -> Assignment | None:
    by_id = {round_.pk: round_ for round_ in rounds}
    waiting = Assignment.objects.filter(
        reader=reader, state=Assignment.State.OPEN, round__in=by_id, case__exclusion_reason=""
    )
    for assignment in waiting.order_by("pk")[: len(besides) + 1]:
        if assignment.token not in besides:
            assignment.round, assignment.reader = by_id[assignment.round_id], reader
            return assignment
    return None


def _serve(round_: Round, reader: Member, deck: Deck | None) -> Assignment | None:
    edition = _edition(round_)
    if deck and (deck.round_seed, deck.edition) == (round_.seed, edition):
        assignment = _play(deck, round_, reader)
        if assignment:
            return assignment
    return _play(Deck(round_.seed, edition, _deal(round_, reader)), round_, reader)


def _edition(round_: Round) -> Hashable:
    """What a round's order depends on besides its seed. When that changes, decks are stale."""
    readers = tuple(pool.team(round_)) if pool.is_shared_out(round_) else ()
    newest = None
    if round_.mode == Mode.ASSISTED:
        current = Suggestion.objects.filter(model_version=_current_model(round_)[:1])
        newest = current.order_by("-pk").values_list("pk", flat=True).first()
    return readers, newest


def _current_model(round_: Round) -> QuerySet[ModelVersion]:
    return ModelVersion.objects.filter(study=round_.study_id, is_current=True)


def _deal(round_: Round, reader: Member) -> list[int]:
    """The next cases in the reader's order."""
    cases = pool.own_share(pool.available(round_, reader), round_, reader)
    if round_.mode == Mode.ASSISTED:
        suggestions = Suggestion.objects.published().filter(
            Exists(cases.filter(pk=OuterRef("case"))), model_version=_current_model(round_)[:1]
        )
        useful = suggestions.order_by("-usefulness").values_list("case", flat=True)
        if case_ids := list(useful[:DECK_SIZE]):
            return case_ids
    shuffled = cases.alias(place=draws.draw(F("pk"), round_, f"order {reader.pk}"))
    return list(shuffled.order_by("place").values_list("pk", flat=True)[:DECK_SIZE])


def _play(deck: Deck, round_: Round, reader: Member) -> Assignment | None:
    """Assign the first of the deck's cases that is still there for this reader."""
    case_ids = deck.case_ids
    while case_ids:
        first, *case_ids = case_ids
        available = pool.available(round_, reader)
        for case in available.filter(pk=first):
            if assignment := _assign(round_, reader, case):
                _decks.set(str(reader.pk), deck._replace(case_ids=case_ids))
                return assignment
        still_there = set(available.filter(pk__in=case_ids).values_list("pk", flat=True))
        case_ids = [case_id for case_id in case_ids if case_id in still_there]
    return None


def _assign(round_: Round, reader: Member, case: Case) -> Assignment | None:
    """Seat the reader at the case; None if another request was quicker."""
    assignment = Assignment(round=round_, reader=reader, case=case, mode=Mode.BLIND)
    if round_.mode == Mode.ASSISTED:
        suggestion = pool.usable_suggestions(round_.study_id).filter(case=case).first()
        if suggestion and suggestion.marks:
            assignment.randomised = round_.blind_share > 0
            if not pool.is_drawn_blind(round_, case.pk):
                assignment.mode, assignment.suggestion = Mode.ASSISTED, suggestion
    with transaction.atomic():
        if not seats.hold_seat(round_, case.pk):
            return None
        try:
            with transaction.atomic():
                assignment.save()
        except IntegrityError:
            return _revive(round_, reader, case)
    return assignment


def _revive(round_: Round, reader: Member, case: Case) -> Assignment | None:
    """Give a reader back the assignment that they once abandoned, with its draft."""
    turn = Assignment.objects.filter(round=round_, reader=reader, case=case)
    released = turn.filter(state=Assignment.State.RELEASED)
    revived = released.update(state=Assignment.State.OPEN, seen_at=timezone.now())
    return turn.get() if revived else None
