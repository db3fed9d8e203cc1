"""Fitting models to a study's cases. This imports torch."""

import random
from collections.abc import Sequence
from functools import partial

from django.conf import settings

from annotate.analysis.models import Consensus
from annotate.cases.films import load_pixels
from annotate.cases.models import Case
from annotate.learning.features import StoredFeatures, feature_key
from annotate.learning.models import Trial
from annotate.learning.splits import FOLDS, Fold, Labelled
from annotate.learning.trials import MOST_VALIDATION_CASES, try_model
from annotate.studies.models import Study
from inference.examples import Example, Kind
from inference.model import MOST_FILMS, Model, fit
from morphometry.errors import InputError
from morphometry.progress import Progress

FOLD_EFFORT = 0.25
"""The share of the usual steps that a fold trains for."""


def fit_cases(
    study: Study,
    kind: Kind,
    entries: Sequence[Labelled],
    *,
    seed: int,
    progress: Progress,
    effort: float = 1,
) -> tuple[Model, list[Case]]:
    """A model, and the cases that it learned from."""
    sample = random.Random(seed).sample(entries, min(len(entries), MOST_FILMS))
    labels = Consensus.objects.filter(preferred=True, case__in=[entry.case_id for entry in sample])
    by_key = {feature_key(c.case): c for c in labels.select_related("case").order_by("case")}
    examples = [
        Example(key, partial(load_pixels, label.case), label.marks, label.case.spacing_mm)
        for key, label in by_key.items()
    ]
    model = fit(
        kind,
        examples,
        study.protocol,
        seed=seed,
        progress=progress,
        cache=StoredFeatures(),
        weights=settings.PRETRAINED_WEIGHTS,
        effort=effort * settings.TRAINING_EFFORT,
    )
    return model, [by_key[key].case for key in model.trained_on]


def cross_validate(
    study: Study,
    kind: Kind,
    folds: Sequence[Fold],
    *,
    seed: int,
    progress: Progress,
    effort: float = FOLD_EFFORT,
) -> list[Trial]:
    """Unsaved trials of each fold's held-out cases, by a model fitted to the rest."""
    role, most = Trial.Role.CROSS_VALIDATION, MOST_VALIDATION_CASES // FOLDS
    trials: list[Trial] = []
    for index, fold in enumerate(folds):
        step = stretch(progress, index / len(folds), (index + 1) / len(folds), "Cross-validating")
        try:
            model, _ = fit_cases(
                study, kind, fold.kept, seed=seed, progress=stretch(step, 0, 0.8), effort=effort
            )
        except InputError:
            # All that this kind of model can learn may be in the cases that the fold holds out.
            continue
        trials += try_model(model, fold.held_out, role, most=most, progress=stretch(step, 0.8, 1))
    return trials


def stretch(progress: Progress, start: float, end: float, caption: str = "") -> Progress:
    """The progress of a step that takes this part of the bar."""
    return lambda done, doing: progress(start + (end - start) * done, caption or doing)
