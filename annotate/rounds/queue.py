"""Which case a reader gets next.

A reader gets cases at random, or by their suggestions' usefulness. Choosing takes a pass over the
study's cases, so each process deals a reader a *deck* of many at once and keeps it. A deck is
only a hint: every case is checked again when it is served, and losing a deck loses nothing.
"""

from collections.abc import Collection, Hashable, Iterator
from datetime import datetime
from typing import NamedTuple
from uuid import UUID, uuid4

from django.core.cache.backends.locmem import LocMemCache
from django.db import IntegrityError, transaction
from django.db.models import Exists, F, OuterRef, Q, QuerySet
from django.utils import timezone

from annotate.cases.models import Case
from annotate.learning.models import ModelVersion, Suggestion
from annotate.rounds import concordance, draws, pool, seats
from annotate.rounds.models import Assignment, Mode, Round
from annotate.site.prepared import Parameter, prepared
from annotate.studies.models import Member

DECK_SIZE = 250
SAMPLE_SIZE = 2000
RECENT_TURNS = 5
DECK_SECONDS = 15 * 60


class Deck(NamedTuple):
    round_seed: int
    edition: Hashable
    case_ids: list[int]
    least_usefulness: float | None = None
    """Where the next deck goes on from, without passing over all that has been read."""


_decks = LocMemCache("decks", {"TIMEOUT": DECK_SECONDS, "OPTIONS": {"MAX_ENTRIES": 1000}})


def next_assignment(*, reader: Member, besides: Collection[UUID] = ()) -> Assignment | None:
    """The reader's oldest open assignment, or a new one; None if nothing is there to read now.

    To preload, name the token of the assignment in hand in `besides`. Without that, a new
    assignment counts as opened.
    """
    rounds = pool.open_rounds(reader)
    if assignment := _in_hand(reader, rounds, besides):
        return assignment
    opened_at = None if besides else timezone.now()
    training = [round_ for round_ in rounds if round_.purpose == Round.Purpose.CONCORDANCE]
    for round_ in training:
        if assignment := _play(_deal(round_, reader), round_, reader, opened_at):
            return assignment
        if concordance.holds_back(round_, reader):
            return None
    reading = [round_ for round_ in rounds if round_ not in training]
    for deck, round_ in _decks_to_try(reading, reader):
        if assignment := _play(deck, round_, reader, opened_at):
            return assignment
    return None


def forget_decks() -> None:
    """Have this process deal afresh, as one that has just started does."""
    _decks.clear()


def _in_hand(reader: Member, rounds: list[Round], besides: Collection[UUID]) -> Assignment | None:
    by_id = {round_.pk: round_ for round_ in rounds}
    for assignment in _open_assignments(reader.pk):
        if assignment.round_id in by_id and assignment.token not in besides:
            assignment.round, assignment.reader = by_id[assignment.round_id], reader
            return assignment
    return None


@prepared
def _open_assignments(reader: Parameter) -> QuerySet[Assignment]:
    turns = Assignment.objects.filter(reader=reader, state=Assignment.State.OPEN)
    turns = turns.filter(case__exclusion_reason="", case__burned_in=False)
    return turns.select_related("case").order_by("pk")


def _decks_to_try(rounds: list[Round], reader: Member) -> Iterator[tuple[Deck, Round]]:
    """The kept deck comes first: that spares a pass over earlier rounds that have run dry."""
    kept: Deck | None = _decks.get(str(reader.pk))
    for round_ in rounds:
        if kept and kept.round_seed == round_.seed and kept.edition == _edition(round_):
            yield kept, round_
            if kept.least_usefulness is not None:
                yield _deal(round_, reader, up_to=kept.least_usefulness), round_
    for round_ in rounds:
        yield _deal(round_, reader), round_


def _edition(round_: Round) -> Hashable:
    """What a round's order depends on besides its seed. When that changes, decks are stale."""
    readers = tuple(pool.team(round_)) if pool.is_shared_out(round_) else ()
    newest = _newest_suggestion(round_.study_id) if round_.mode == Mode.ASSISTED else ()
    return readers, *newest


def _current_suggestions(study_id: int) -> QuerySet[Suggestion]:
    current = ModelVersion.objects.filter(study=study_id, is_current=True)
    return Suggestion.objects.published().filter(model_version=current[:1])


@prepared
def _newest_suggestion(study: Parameter) -> QuerySet[Suggestion, int]:
    return _current_suggestions(study).order_by("-pk").values_list("pk", flat=True)[:1]


def _deal(round_: Round, reader: Member, up_to: float | None = None) -> Deck:
    """The next cases in the reader's order, or only those with suggestions `up_to` a usefulness."""
    edition = _edition(round_)
    cases = pool.own_share(pool.available(round_, reader), round_, reader)
    if round_.mode == Mode.ASSISTED:
        ranked = _current_suggestions(round_.study_id).order_by("-usefulness")
        is_available = Exists(cases.filter(pk=OuterRef("case")))
        wanted = pool.wanting_readers(ranked, round_).filter(is_available)
        rest = [] if up_to is None else [Q(usefulness__lte=up_to)]
        for part in rest or _likely_parts(ranked, round_, reader):
            useful = dict(wanted.filter(part).values_list("case", "usefulness")[:DECK_SIZE])
            if useful or rest:
                return Deck(round_.seed, edition, list(useful), min(useful.values(), default=None))
    return Deck(round_.seed, edition, _shuffled(cases, round_, reader))


def _likely_parts(ranked: QuerySet[Suggestion], round_: Round, reader: Member) -> Iterator[Q]:
    """Where to look for the most useful case, without passing over all that has been read.

    If the top of a large study is read, so is nearly all down to where its readers are now.
    """
    usefulness = ranked.values_list("usefulness", flat=True)
    for end_of_top in usefulness[SAMPLE_SIZE : SAMPLE_SIZE + 1]:
        yield Q(usefulness__gte=end_of_top)
        own = round_.assignments.filter(reader=reader, state=Assignment.State.SUBMITTED)
        anybodys = round_.assignments.filter(mode=Mode.ASSISTED)
        for turns in (own.order_by("-finished_at"), anybodys.order_by("-pk")):
            latest = Assignment.objects.filter(pk__in=turns[:RECENT_TURNS]).values("case")
            of_these = Suggestion.objects.filter(case__in=latest, model_version__is_current=True)
            if reached := list(of_these.values_list("usefulness", flat=True)):
                yield Q(usefulness__lte=max(reached))
                break
    yield Q()


def _shuffled(cases: QuerySet[Case], round_: Round, reader: Member) -> list[int]:
    """A deck in random order. Checking a sample of a large study nearly always fills one."""
    washed_out = pool.past_washout(cases, round_, reader)
    if washed_out.query.is_empty():
        return []
    place = draws.draw(F("pk"), round_, f"order {uuid4()}").asc()

    def first_of(some: QuerySet[Case]) -> list[int]:
        return list(some.order_by(place).values_list("pk", flat=True)[:DECK_SIZE])

    sample = Case.objects.filter(study=round_.study_id).order_by(place)[:SAMPLE_SIZE]
    if (sampled := first_of(cases.filter(pk__in=sample))) or pool.has_done_all(round_, reader):
        return sampled
    return first_of(washed_out)


def _play(
    deck: Deck, round_: Round, reader: Member, opened_at: datetime | None
) -> Assignment | None:
    """Assign the first of the deck's cases that is still there for this reader."""
    for played, case_id in enumerate(deck.case_ids, start=1):
        case = pool.available_case(round_, reader, case_id)
        if assignment := case and _assign(round_, reader, case, opened_at):
            _decks.set(str(reader.pk), deck._replace(case_ids=deck.case_ids[played:]))
            return assignment
    return None


def _assign(
    round_: Round, reader: Member, case: Case, opened_at: datetime | None
) -> Assignment | None:
    """Seat the reader at the case; None if another request was quicker."""
    assignment = Assignment(round=round_, reader=reader, case=case, mode=Mode.BLIND)
    assignment.opened_at = assignment.seen_at = opened_at
    if round_.mode == Mode.ASSISTED and (best := _best_suggestion.first(round_.study_id, case.pk)):
        assignment.randomised = round_.blind_share > 0
        if not pool.is_drawn_blind(round_, case.pk):
            assignment.mode, assignment.suggestion = Mode.ASSISTED, best
    try:
        with transaction.atomic():
            if not seats.hold_seat(round_, case.pk):
                return None
            assignment.save()
    except IntegrityError:
        return _revive(round_, reader, case)
    return assignment


@prepared
def _best_suggestion(study: Parameter, case: Parameter) -> QuerySet[Suggestion]:
    return pool.usable_suggestions(study).filter(case=case)[:1]


@transaction.atomic
def _revive(round_: Round, reader: Member, case: Case) -> Assignment | None:
    """Give a reader back the assignment that they once abandoned, with its draft."""
    turn = Assignment.objects.filter(round=round_, reader=reader, case=case)
    released = turn.filter(state=Assignment.State.RELEASED)
    if not seats.hold_seat(round_, case.pk):
        return None
    revived = released.update(state=Assignment.State.OPEN, seen_at=timezone.now())
    return turn.get() if revived else None
