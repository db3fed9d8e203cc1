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
from morphometry.marks import Marks
from morphometry.progress import Progress
from morphometry.protocols import Protocol, with_derived

if TYPE_CHECKING:
    from inference.model import Model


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
        if reference := references.filter(case=entry.case_id, basis=entry.reference).first():
            case = reference.case
            marks = suggest(case) if suggest else predict(model, case)
            truth = with_derived(model.protocol, reference.marks)
            trial = Trial(case=case, role=role, marks=marks, reference=truth)
            if (error := relative_error(marks, trial, model.protocol)) is not None:
                trial.error = error
                yield trial


def predict(model: "Model", case: Case) -> Marks:
    return model.predict(load_pixels(case), case.spacing_mm).marks


def relative_error(marks: Marks, trial: Trial, protocol: Protocol) -> float | None:
    """The mean error of `marks` on a trial's case, as a share of the image's diagonal."""
    errors = compare(marks, trial.reference, outlines=_outlines(protocol)).values()
    diagonal = hypot(trial.case.width, trial.case.height)
    return fmean(error.px for error in errors) / diagonal if errors else None


def score(trials: Sequence[Trial], protocol: Protocol) -> Score:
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
    return Score(
        cases=len(trials),
        unit="mm" if in_mm else "px",
        mean=fmean(errors),
        median=median(errors),
        by_input={key: fmean(by_input[key]) for key in protocol.inputs_by_key if key in by_input},
        dice=fmean(dice) if dice else None,
    )


def is_worse(differences: Sequence[float]) -> bool:
    """Whether paired errors, new minus old, rise by more than their standard error.

    Two equally good models differ by chance, and the one that has seen more films should win then.
    """
    return fmean(differences) > stdev(differences) / sqrt(len(differences))


def _outlines(protocol: Protocol) -> list[str]:
    return [entry.key for entry in protocol.inputs if entry.kind == "outline"]
