"""Whether a new model should replace the current one."""

from collections.abc import Sequence
from typing import NamedTuple

from annotate.learning.loading import model_of
from annotate.learning.models import ModelVersion, Trial
from annotate.learning.trials import is_worse, predict, relative_error
from annotate.learning.versions import trained_patients
from morphometry.marks import Marks
from morphometry.progress import Progress

FEWEST_PAIRS = 4


class Verdict(NamedTuple):
    promote: bool
    reason: str


def judge(
    current: ModelVersion | None, trials: Sequence[Trial], *, films: int, progress: Progress
) -> Verdict:
    """Compare a new model's trials with the current model on the same cases."""
    if current is None:
        return Verdict(True, "There was no model before it.")
    rivals = _rival_marks(current, trials, progress)
    differences = [
        trial.error - error
        for trial in trials
        if (error := relative_error(rivals.get(trial.case_id, {}), trial, current.study.protocol))
        is not None
    ]
    if len(differences) >= FEWEST_PAIRS:
        worse = is_worse(differences)
        outcome = "Worse" if worse else "No worse"
        return Verdict(not worse, f"{outcome} than {current} on {len(differences)} held-out cases.")
    unproven = f"Too few held-out cases to compare it with {current}"
    if current.can_suggest and films >= current.card["films"]:
        return Verdict(True, f"{unproven}, but it has learned from at least as many films.")
    return Verdict(False, f"{unproven}, which stays.")


def _rival_marks(
    current: ModelVersion, trials: Sequence[Trial], progress: Progress
) -> dict[int, Marks]:
    """By case, what the current model says where that is a fair test of it."""
    case_ids = [trial.case_id for trial in trials]
    if not current.can_suggest:
        return dict(current.suggestions.filter(case__in=case_ids).values_list("case", "marks"))
    earlier = current.trials.filter(case__in=case_ids, role__in={trial.role for trial in trials})
    marks = dict(earlier.values_list("case", "marks"))
    # A fold trains briefly on part of the cases, so it is best compared with another fold.
    if len(marks) >= FEWEST_PAIRS and trials[0].role == Trial.Role.CROSS_VALIDATION:
        return marks
    seen = set(trained_patients(current))
    unseen = [t.case for t in trials if t.case_id not in marks and t.case.patient_key not in seen]
    for index, case in enumerate(unseen):
        progress(index / len(unseen), f"Comparing with {current}")
        marks[case.pk] = predict(model_of(current), case)
    return marks
