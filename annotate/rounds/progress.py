"""How far each reader has got in each round, counted when asked."""

import math
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from statistics import median

from django.db.models import Count, Q, QuerySet
from django.utils import timezone

from annotate.reading.models import Reading
from annotate.rounds import pool
from annotate.rounds.models import Assignment, Round
from annotate.studies.models import Member, Study

State = Assignment.State
PACE_SAMPLE = 50
"""A reader's pace is that of this many of their latest cases."""


@dataclass
class Pace:
    seconds: float | None = None
    """The median active time for a case."""
    per_day: float | None = None
    """Cases a calendar day, idle days included."""
    last_read: datetime | None = None


@dataclass
class ReaderProgress:
    reader: Member
    submitted: int
    skipped: int
    left: int
    pace: Pace = field(default_factory=Pace)

    @property
    def done(self) -> int:
        return self.submitted + self.skipped

    @property
    def target(self) -> int:
        return self.done + self.left

    @property
    def seconds_left(self) -> float | None:
        return self.left * self.pace.seconds if self.left and self.pace.seconds else None

    @property
    def finishes_on(self) -> date | None:
        if not self.left or not self.pace.per_day:
            return None
        return (timezone.now() + timedelta(days=min(self.left / self.pace.per_day, 3650))).date()


@dataclass
class RoundProgress:
    round: Round
    cases: int
    readers: list[ReaderProgress]

    @property
    def submitted(self) -> int:
        return sum(row.submitted for row in self.readers)

    @property
    def left(self) -> int:
        return sum(row.left for row in self.readers)

    @property
    def target(self) -> int:
        return self.submitted + self.left


def study_progress(study: Study) -> list[RoundProgress]:
    """The reading and concordance rounds, without excluded cases.

    Where a round limits a case's readers, what is left is a share of it and not a promise.
    """
    members = list(study.members.order_by("name"))
    rounds = study.rounds.exclude(purpose=Round.Purpose.ADJUDICATION).order_by("purpose", "number")
    # Counting everything and taking the few excluded cases away needs no join.
    turns = Assignment.objects.filter(reader__in=members)
    excluded = study.cases.exclude(exclusion_reason="")
    counts = _tally(turns) - _tally(Assignment.objects.filter(case__in=excluded))
    films = study.cases.included().readable().count()
    results: dict[int, RoundProgress] = {}
    for round_ in rounds:
        cases = pool.covered(round_).count() if round_.subset_size else films
        rows = [
            ReaderProgress(
                member,
                submitted=counts[member.pk, State.SUBMITTED, round_.pk],
                skipped=counts[member.pk, State.SKIPPED, round_.pk],
                left=0,
            )
            for member in members
        ]
        progress = RoundProgress(round_, cases, [r for r in rows if r.done or _reads(round_, r)])
        if not round_.closed_at:
            _fill_in_left(progress, results.get(round_.repeats_id or 0))
        results[round_.pk] = progress
    return list(results.values())


def measure_pace(rounds: Collection[RoundProgress]) -> None:
    """Fill in the pace of those who read in the open rounds."""
    for progress in rounds:
        for row in progress.readers:
            if row.submitted and _reads(progress.round, row):
                row.pace = _pace(progress.round, row.reader)


def flagged_assignments(study: Study) -> QuerySet[Assignment]:
    """What readers have flagged or skipped on cases that still count, latest first."""
    flagged = Assignment.objects.filter(
        ~Q(flag=""), round__in=study.rounds.all(), case__exclusion_reason=""
    )
    return flagged.select_related("reader", "round").order_by("-finished_at", "-pk")


def _tally(turns: QuerySet[Assignment]) -> Counter[tuple[int, str, int]]:
    groups = turns.values_list("reader", "state", "round").annotate(count=Count("*"))
    return Counter({(reader, state, round_): count for reader, state, round_, count in groups})


def _reads(round_: Round, row: ReaderProgress) -> bool:
    reader = row.reader
    present = bool(reader.user_id) and reader.is_reader and not reader.removed_at
    return present and round_.includes(reader) and not round_.closed_at


def _fill_in_left(progress: RoundProgress, earlier: RoundProgress | None) -> None:
    round_ = progress.round
    rows = [row for row in progress.readers if _reads(round_, row)]
    if earlier:
        repeatable = _repeatable(progress, earlier)
        for row in rows:
            row.left = max(repeatable[row.reader.pk] - row.done, 0)
        return
    for row in rows:
        row.left = max(progress.cases - row.done, 0)
    if round_.readers_per_case:
        _share_out(progress.cases * round_.readers_per_case - progress.submitted, rows)


def _repeatable(progress: RoundProgress, earlier: RoundProgress) -> Counter[int]:
    """How many of a repeat round's cases each reader has read, or will read, the first time."""
    read = Counter({row.reader.pk: row.submitted for row in earlier.readers})
    if progress.round.subset_size:
        turns = Assignment.objects.filter(case__in=pool.covered(progress.round))
        counts = _tally(turns)
        read = Counter({pk: counts[pk, State.SUBMITTED, earlier.round.pk] for pk in read})
    for row in earlier.readers:
        if row.left:
            room = progress.cases - read[row.reader.pk]
            read[row.reader.pk] += round(room * row.left / (earlier.cases - row.submitted))
    return read


def _share_out(seats: int, rows: list[ReaderProgress]) -> None:
    """Divide the free seats so that the readers end as level as they can."""
    rows = sorted(rows, key=lambda row: -row.done)
    for position, row in enumerate(rows):
        rest = rows[position:]
        level = (seats + sum(other.done for other in rest)) / len(rest)
        row.left = max(min(math.ceil(level - row.done), row.left, seats), 0)
        seats -= row.left


def _pace(round_: Round, reader: Member) -> Pace:
    turns = Assignment.objects.filter(
        reader=reader, state=State.SUBMITTED, round=round_, finished_at__isnull=False
    )
    latest = Reading.objects.filter(
        assignment__in=turns.order_by("-finished_at")[:PACE_SAMPLE], superseded=False
    )
    # Asked for those without a source, SQLite would walk that index, and so every reading.
    rows = latest.values_list("seconds", "created_at", "source")
    sample = [(spent, when) for spent, when, imported in rows if not imported]
    if not sample:
        return Pace()
    times = [when for _, when in sample]
    seconds = [spent for spent, _ in sample if spent]
    days = max((timezone.now() - min(times)) / timedelta(days=1), 1)
    return Pace(median(seconds) if seconds else None, len(sample) / days, max(times))
