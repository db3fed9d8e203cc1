"""Adding, changing, closing and deleting rounds."""

import math
from typing import TypedDict, Unpack

from django.db import transaction
from django.db.models import Count, Exists, F, Max, OuterRef
from django.utils import timezone

from annotate.cases.models import Case
from annotate.learning.schedule import schedule_learning
from annotate.reading.models import Reading
from annotate.rounds import draws, pool, seats
from annotate.rounds.models import Assignment, Mode, Round
from annotate.studies import audit
from annotate.studies.models import Member, Study
from morphometry.errors import InputError

MAX_ROUNDS = 50
MAX_READERS_PER_CASE = 100
MAX_WASHOUT_DAYS = 3650
MAX_CONCORDANCE_CASES = 200
FIXED_ONCE_READ = ("mode", "inputs", "subset_size", "repeats")


class Settings(TypedDict, total=False):
    """What a manager chooses about a round. `Round` describes each field."""

    mode: str
    blind_share: float
    inputs: list[str]
    reader_ids: list[int]
    readers_per_case: int | None
    balanced: bool
    subset_size: int | None
    repeats: Round | None
    washout_days: int
    reference: Member | None
    criterion: str
    tolerance: float | None
    pass_percent: int | None


SETTINGS = tuple(Settings.__annotations__)


@transaction.atomic
def create_round(
    *,
    study: Study,
    purpose: str = Round.Purpose.READING,
    actor: Member | None,
    **settings: Unpack[Settings],
) -> Round:
    """Add a round, open at once. A concordance round sets `subset_size` unread cases aside."""
    study.require_unlocked()
    if purpose not in (Round.Purpose.READING, Round.Purpose.CONCORDANCE):
        raise InputError("A new round is for reading or for concordance.")
    list(Study.objects.select_for_update(no_key=True).filter(pk=study.pk).values("pk"))
    if study.rounds.count() >= MAX_ROUNDS:
        raise InputError(f"A study has at most {MAX_ROUNDS} rounds.")
    last = study.rounds.filter(purpose=purpose).aggregate(last=Max("number", default=0))["last"]
    round_ = Round(study=study, purpose=purpose, number=last + 1, **settings)
    _check(round_)
    round_.save()
    _draw_subset(round_)
    _record(round_, actor, "round.created")
    return round_


@transaction.atomic
def change_round(*, round_: Round, actor: Member | None, **settings: Unpack[Settings]) -> None:
    """Change a round. What shapes its readings is fixed by the first of them."""
    round_.study.require_unlocked()
    changed = {name for name, value in settings.items() if getattr(round_, name) != value}
    if not changed:
        return
    if changed & {*FIXED_ONCE_READ} and has_readings(round_):
        raise InputError(
            f"{round_} has readings, so its mode, inputs and cases are fixed. Add a round instead."
        )
    for name, value in settings.items():
        setattr(round_, name, value)
    _check(round_)
    if "readers_per_case" in changed:
        _check_seats(round_)
    round_.save()
    if changed & {"mode", "subset_size", "repeats"}:
        round_.assignments.all().delete()
        earlier = list(round_.subset.filter(for_concordance=True).values_list("pk", flat=True))
        round_.subset.clear()
        # They are still set aside, so the new draw takes them before any of the study's own.
        _draw_subset(round_)
        Case.objects.filter(pk__in=earlier, subset_rounds=None).update(for_concordance=False)
    _record(round_, actor, "round.changed")


@transaction.atomic
def close_round(*, round_: Round, actor: Member | None) -> None:
    """End the reading and revising in a round. Drafts stay, in case it opens again."""
    round_.study.require_unlocked()
    round_.closed_at = round_.closed_at or timezone.now()
    round_.save(update_fields=["closed_at"])
    audit.record(round_.study, actor, "round.closed", round=round_.pk)


@transaction.atomic
def reopen_round(*, round_: Round, actor: Member | None) -> None:
    round_.study.require_unlocked()
    round_.closed_at = None
    round_.save(update_fields=["closed_at"])
    audit.record(round_.study, actor, "round.reopened", round=round_.pk)


@transaction.atomic
def delete_round(*, round_: Round, actor: Member | None) -> None:
    """Take back a round that nobody has read in."""
    round_.study.require_unlocked()
    if has_readings(round_):
        raise InputError(f"{round_} has readings, so it can only be closed.")
    if later := round_.repeated_by.first():
        raise InputError(f"{later} repeats it. Delete that one first.")
    audit.record(round_.study, actor, "round.deleted", round=round_.pk)
    if round_.purpose == Round.Purpose.CONCORDANCE:
        round_.subset.update(for_concordance=False)
    round_.delete()


def imported_round(study: Study, number: int, mode: str) -> Round:
    """The round for readings from a file. A new one is closed, so that it blinds nobody."""
    return study.rounds.get_or_create(
        purpose=Round.Purpose.READING,
        number=number,
        defaults={"mode": mode, "closed_at": timezone.now()},
    )[0]


def has_readings(round_: Round) -> bool:
    return Reading.objects.filter(assignment__round=round_).exists()


def _record(round_: Round, actor: Member | None, action: str) -> None:
    values = {name: round_.serializable_value(name) for name in SETTINGS}
    values["balanced"] = pool.is_shared_out(round_)
    chosen = {name: value for name, value in values.items() if value}
    audit.record(round_.study, actor, action, round=round_.pk, **chosen)
    if round_.mode == Mode.ASSISTED:
        schedule_learning(round_.study)


def _check(round_: Round) -> None:
    study = round_.study
    if round_.mode not in Mode.values:
        raise InputError("A round is blind or assisted.")
    if round_.mode == Mode.BLIND:
        round_.blind_share = 0
    if not 0 <= round_.blind_share < 1:
        raise InputError("The share that is read blind is at least 0 and below 100%.")
    if unknown := set(round_.inputs) - set(study.protocol.inputs_by_key):
        raise InputError(f"The protocol has no input {', '.join(sorted(unknown))}.")
    if set(round_.reader_ids) - set(study.members.values_list("pk", flat=True)):
        raise InputError("Only the study's members can read in a round.")
    seat_count = round_.readers_per_case
    if seat_count is not None and not 1 <= seat_count <= MAX_READERS_PER_CASE:
        raise InputError(f"A case has 1 to {MAX_READERS_PER_CASE} readers.")
    if not 0 <= round_.washout_days <= MAX_WASHOUT_DAYS:
        raise InputError(f"A wash-out lasts 0 to {MAX_WASHOUT_DAYS} days.")
    if round_.subset_size is not None and round_.subset_size < 1:
        raise InputError("A subset has at least one case.")
    if round_.repeats:
        _check_repeat(round_, round_.repeats)
    if round_.purpose == Round.Purpose.CONCORDANCE:
        _check_concordance(round_)


def _check_repeat(round_: Round, earlier: Round) -> None:
    is_reading = earlier.purpose == round_.purpose == Round.Purpose.READING
    if not is_reading or earlier.study_id != round_.study_id or earlier.number >= round_.number:
        raise InputError("A round can repeat only an earlier reading round of its study.")
    if round_.readers_per_case:
        raise InputError(
            "In a repeat round each reader gets their own cases again, so leave the number of"
            " readers a case empty."
        )


def _check_concordance(round_: Round) -> None:
    protocol, reference = round_.study.protocol, round_.reference
    if round_.mode != Mode.BLIND or round_.readers_per_case:
        raise InputError("In a concordance round everyone reads every case, blind.")
    if not 1 <= (round_.subset_size or 0) <= MAX_CONCORDANCE_CASES:
        raise InputError(f"A concordance round has 1 to {MAX_CONCORDANCE_CASES} cases.")
    if not reference or reference not in round_.study.members.readers():
        raise InputError("Choose one of the study's readers as the reference.")
    if not round_.includes(reference):
        raise InputError(f"{reference} is the reference, so they must read in this round.")
    if round_.tolerance is None or not 0 < round_.tolerance < math.inf:
        raise InputError("The tolerance is a number above 0.")
    if round_.pass_percent is not None and not 1 <= round_.pass_percent <= 100:
        raise InputError("A pass mark lies between 1 and 100%.")
    asked = round_.asked_inputs(protocol)
    if not round_.criterion:
        if not any(entry.kind in ("point", "circle") for entry in asked):
            raise InputError("This round asks for no points. Compare a measurement instead.")
        return
    measurement = protocol.measurements_by_key.get(round_.criterion)
    if not measurement or measurement.kind != "number":
        raise InputError(f"The protocol has no numeric measurement {round_.criterion}.")
    if round_.criterion not in {entry.key for entry in round_.measurable(protocol)}:
        raise InputError(f"This round does not ask for all that “{measurement.label}” needs.")


def _check_seats(round_: Round) -> None:
    if round_.readers_per_case is None:
        return
    seated = round_.assignments.filter(state__in=seats.SEATED).values("case")
    if seated.annotate(readers=Count("pk")).filter(readers__gt=round_.readers_per_case).exists():
        raise InputError(f"Some cases already have more readers than {round_.readers_per_case}.")


def _draw_subset(round_: Round) -> None:
    """Draw the round's cases once, so that cases added later do not change the sample."""
    if not round_.subset_size:
        return
    cases = Case.objects.readable().filter(study=round_.study_id, exclusion_reason="")
    for_concordance = round_.purpose == Round.Purpose.CONCORDANCE
    if for_concordance:
        cases = cases.filter(~Exists(Assignment.objects.filter(case=OuterRef("pk"))))
        cases = cases.filter(subset_rounds=None)
    elif round_.repeats and round_.repeats.subset_size:
        cases = cases.filter(subset_rounds=round_.repeats)
    else:
        cases = cases.included()
    shuffled = cases.alias(place=draws.draw(F("pk"), round_, "subset"))
    # Cases that screening set aside for training are taken before any of the study's own.
    chosen = shuffled.order_by("-for_concordance", "place").values_list("pk", flat=True)
    case_ids = list(chosen[: round_.subset_size])
    if len(case_ids) < round_.subset_size:
        raise InputError(
            f"{round_.subset_size} cases cannot be drawn from {len(case_ids)}"
            f"{' that nobody has opened' if for_concordance else ''}. Add the films first."
        )
    link = Round.subset.through
    link.objects.bulk_create(link(round=round_, case_id=case_id) for case_id in case_ids)
    if for_concordance:
        round_.subset.update(for_concordance=True)
