"""Why a reader has nothing to read."""

from datetime import datetime, timedelta

from django.db.models import Exists, OuterRef
from django.utils import timezone
from django.utils.dateformat import format as format_date

from annotate.rounds import concordance, pool, seats
from annotate.rounds.models import Assignment, Round
from annotate.studies.models import Member

CANDIDATES = 50


def why_nothing(reader: Member) -> str:
    """In a sentence or two, for when the queue has given nothing. It names no case."""
    study = reader.study
    if study.locked_at:
        return "This study is locked, so reading has ended."
    if not reader.is_reader:
        return "You are not a reader in this study. A manager can make you one on the Team page."
    if not study.cases.readable().exists():
        return "The study has no films yet. They will appear here once a manager has added them."
    rounds = pool.open_rounds(reader)
    if not rounds:
        return "No round is open for you. A manager can add one on the Rounds page."
    unchecked = study.cases.filter(burned_in=True).exists()
    for round_ in rounds:
        if unchecked and pool.owed(round_, reader).filter(burned_in=True).exists():
            return (
                "The other films wait until a manager has checked them for identifying text, on"
                " the Cases page."
            )
        if concordance.holds_back(round_, reader):
            return _held_back(round_, reader)
    # A first round that everybody reads keeps nothing waiting, so its cases need no second pass.
    can_wait = [round_ for round_ in rounds if round_.number > 1 or round_.readers_per_case]
    waiting = [round_ for round_ in can_wait if pool.owed(round_, reader).exists()]
    openings = [(when, r.number) for r in waiting if (when := washout_ends(r, reader))]
    if openings:
        when, number = min(openings)
        return (
            f"You are done for now. Round {number} opens for you on"
            f" {format_date(when, 'j F Y')}, at {format_date(when, 'H:i T')}, after the wash-out."
        )
    if waiting:
        return (
            "You have read your share. The other cases are with other readers; one comes to you"
            " only if they skip or abandon it."
        )
    return "You have read every case. Thank you."


def washout_ends(round_: Round, reader: Member) -> datetime | None:
    """When the next of the reader's waiting cases opens in this round; None if none waits."""
    if not round_.washout_days:
        return None
    washout = timedelta(days=round_.washout_days)
    earlier = Assignment.objects.filter(
        ~seats.untouched_since(timezone.now() - washout),
        Exists(pool.owed(round_, reader).filter(pk=OuterRef("case"))),
        reader=reader,
    )
    if round_.repeats_id:
        earlier = earlier.filter(round=round_.repeats_id, state=Assignment.State.SUBMITTED)
    # The first finished is the first to open, unless the reader has looked at it again since.
    oldest = earlier.exclude(round=round_).order_by("finished_at")[:CANDIDATES]
    last_seen = [max(filter(None, (t.created_at, t.seen_at, t.finished_at))) for t in oldest]
    return min(last_seen) + washout if last_seen else None


def _held_back(round_: Round, reader: Member) -> str:
    if not concordance.has_finished(round_, reader):
        return "Finish the concordance round first: the study's own cases come after it."
    if concordance.feedback(round_, reader) is None:
        return (
            "You have finished the concordance round. Your result comes once the reference reader"
            " has finished it too."
        )
    return (
        f"You did not reach the concordance round's pass mark of {round_.pass_percent}%. Go through"
        " your feedback with a manager, who can let you go on."
    )
