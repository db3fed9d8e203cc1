"""Whether a new model should replace the current one.

A fold of a cross-validation trains briefly and on part of the cases, so it would lose to any
finished model. The current model therefore meets the new one's folds as folds of its own.
"""

from collections.abc import Sequence
from typing import NamedTuple, cast

from annotate.learning.fitting import FOLD_EFFORT, cross_validate, stretch
from annotate.learning.loading import model_of
from annotate.learning.models import ModelVersion, Trial
from annotate.learning.splits import Fold
from annotate.learning.trials import is_worse, marks_for_trial, relative_error
from annotate.learning.versions import trained_patients
from inference.examples import Kind
from morphometry.errors import InputError
from morphometry.marks import Marks
from morphometry.progress import Progress

FEWEST_PAIRS = 4


class Verdict(NamedTuple):
    promote: bool
    reason: str


def fold_effort(current: ModelVersion | None, kind: Kind) -> float:
    """Folds train in full against a model that can only meet them as it is."""
    return FOLD_EFFORT if current is None or _meets_as_folds(current, kind) else 1


def judge(
    current: ModelVersion | None,
    kind: Kind,
    trials: Sequence[Trial],
    *,
    folds: Sequence[Fold],
    films: int,
    progress: Progress,
) -> Verdict:
    """Compare a new model's trials, made in `folds` if there are any, with the current model."""
    if current is None:
        return Verdict(True, "There was no model before it.")
    progress = stretch(progress, 0, 1, f"Comparing with {current}")
    if current.can_suggest:
        try:
            model_of(current)
        except InputError:
            return Verdict(True, f"The file of {current} is damaged or missing.")
    if folds and _meets_as_folds(current, kind):
        rivals = _marks_of_folds(current, folds, progress)
    else:
        rivals = _marks_of_model(current, trials, progress)
    differences = [
        trial.error - relative_error(rivals[trial.case_id], trial, current.study.protocol)
        for trial in trials
        if trial.case_id in rivals
    ]
    if len(differences) >= FEWEST_PAIRS:
        worse = is_worse(differences)
        outcome = "Worse" if worse else "No worse"
        return Verdict(not worse, f"{outcome} than {current} on {len(differences)} held-out cases.")
    unproven = f"Too few held-out cases to compare it with {current}"
    if current.can_suggest and films >= current.card["films"]:
        return Verdict(True, f"{unproven}, but it has learned from at least as many films.")
    return Verdict(False, f"{unproven}, which stays.")


def _meets_as_folds(current: ModelVersion, kind: Kind) -> bool:
    """Not a model from elsewhere, nor one that takes far longer to fit again than the new one."""
    trained_here = bool(current.card.get("labelled"))
    return trained_here and (_has_folds(current) or current.kind in {kind, ModelVersion.Kind.QUICK})


def _has_folds(version: ModelVersion) -> bool:
    is_cross_validated = Trial.Role.CROSS_VALIDATION in version.card["scores"]
    return is_cross_validated and version.card.get("fold_effort", FOLD_EFFORT) == FOLD_EFFORT


def _marks_of_folds(
    current: ModelVersion, folds: Sequence[Fold], progress: Progress
) -> dict[int, Marks]:
    """By case, from the model's own cross-validation, or else from these folds of its films."""
    if _has_folds(current):
        held_out = [entry.case_id for fold in folds for entry in fold.held_out]
        earlier = current.trials.filter(case__in=held_out, role=Trial.Role.CROSS_VALIDATION)
        if len(marks := dict(earlier.values_list("case", "marks"))) >= FEWEST_PAIRS:
            return marks
    films = set(current.trained_on.values_list("pk", flat=True))
    own = [
        fold._replace(kept=kept)
        for fold in folds
        if (kept := [entry for entry in fold.kept if entry.case_id in films])
    ]
    kind, seed = cast(Kind, current.kind), current.card["seed"]
    trials = cross_validate(current.study, kind, own, seed=seed, progress=progress)
    return {trial.case_id: trial.marks for trial in trials}


def _marks_of_model(
    current: ModelVersion, trials: Sequence[Trial], progress: Progress
) -> dict[int, Marks]:
    """By case, what the model says of patients whom it did not learn from."""
    case_ids = [trial.case_id for trial in trials]
    if not current.can_suggest:
        given = current.suggestions.published().filter(case__in=case_ids).exclude(marks={})
        return dict(given.values_list("case", "marks"))
    earlier = current.trials.filter(case__in=case_ids, role=Trial.Role.VALIDATION)
    marks = dict(earlier.values_list("case", "marks"))
    seen = set(trained_patients(current))
    unseen = [t.case for t in trials if t.case_id not in marks and t.case.patient_key not in seen]
    for index, case in enumerate(unseen):
        progress(index / len(unseen), "")
        marks[case.pk] = marks_for_trial(model_of(current), case)
    return marks
