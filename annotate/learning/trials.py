"""Scoring models on cases that they did not learn from."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from math import hypot, sqrt
from statistics import fmean, median, stdev
from typing import TYPE_CHECKING

from annotate.analysis.models import Consensus
from annotate.cases.films import load_pixels
from annotate.cases.models import Case
from annotate.learning.cards import Score
from annotate.learning.models import Trial
from annotate.learning.splits import Labelled, scorable
from inference.scoring import compare
from morphometry.errors import InputError
from morphometry.marks import Marks
from morphometry.progress import Progress
from morphometry.protocols import Protocol, with_derived

if TYPE_CHECKING:
    from inference.model import Model

# These cap the time that scoring takes, as `inference.model.MOST_FILMS` caps that of fitting.
MOST_VALIDATION_CASES = 60
MOST_TEST_CASES = 200
MISSED = 0.05
"""What a mark that a model lacks counts as, in diagonals: a reader has to place it unaided."""


def try_model(
    model: "Model",
    held_out: Sequence[Labelled],
    role: Trial.Role,
    *,
    most: int,
    progress: Progress,
    suggest: Callable[[Case], Marks] | None = None,
) -> Iterator[Trial]:
    """Unsaved trials of up to `most` of these cases. `suggest` runs the model, if given."""
    entries = scorable(held_out)[:most]
    for index, entry in enumerate(entries):
        progress(index / len(entries), f"Scoring on {role.label}")
        references = Consensus.objects.select_related("case")
        # A reading that arrived meanwhile may have put the consensus up for recomputing.
        reference = references.filter(case=entry.case_id, basis=entry.reference).first()
        if reference and _visible(reference.marks):
            case = reference.case
            marks = suggest(case) if suggest else marks_for_trial(model, case)
            truth = with_derived(model.protocol, reference.marks)
            trial = Trial(case=case, role=role, marks=marks, reference=truth)
            trial.error = relative_error(marks, trial, model.protocol)
            yield trial


def predict(model: "Model", case: Case) -> Marks:
    return model.predict(load_pixels(case), case.spacing_mm).marks


def marks_for_trial(model: "Model", case: Case) -> Marks:
    """Empty for a film that the model cannot take, which must not fail the whole training."""
    try:
        return predict(model, case)
    except InputError:
        return {}


def relative_error(marks: Marks, trial: Trial, protocol: Protocol) -> float:
    """The mean error of `marks` on a trial's case, as a share of the image's diagonal."""
    errors = compare(marks, trial.reference, outlines=_outlines(protocol))
    diagonal = hypot(trial.case.width, trial.case.height)
    return fmean(
        errors[key].px / diagonal if key in errors else MISSED for key in _visible(trial.reference)
    )


def scores(trials: Sequence[Trial], protocol: Protocol) -> dict[str, Score]:
    """A card's entry for trials of one role. There is none if the model found nothing."""
    in_mm = all(trial.case.spacing_mm for trial in trials)
    by_input, dice = defaultdict(list), []
    for trial in trials:
        spacing = trial.case.spacing_mm if in_mm else None
        for key, error in compare(
            trial.marks, trial.reference, spacing, _outlines(protocol)
        ).items():
            by_input[key].append(error.px if error.mm is None else error.mm)
            if error.dice is not None:
                dice.append(error.dice)
    errors = [error for some in by_input.values() for error in some]
    if not errors:
        return {}
    score = Score(
        cases=len(trials),
        unit="mm" if in_mm else "px",
        mean=fmean(errors),
        median=median(errors),
        by_input={key: fmean(by_input[key]) for key in protocol.inputs_by_key if key in by_input},
        dice=fmean(dice) if dice else None,
        missed=sum(len(_visible(trial.reference)) for trial in trials) - len(errors),
    )
    return {trials[0].role: score}


def is_worse(differences: Sequence[float]) -> bool:
    """Whether paired errors, new minus old, rise by more than their standard error.

    Two equally good models differ by chance, and the one that has seen more films should win then.
    """
    return fmean(differences) > stdev(differences) / sqrt(len(differences))


def _visible(marks: Marks) -> list[str]:
    return [key for key, mark in marks.items() if mark["points"]]


def _outlines(protocol: Protocol) -> list[str]:
    return [entry.key for entry in protocol.inputs if entry.kind == "outline"]
