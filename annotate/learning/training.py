"""The job that trains a version: fit, validate, calibrate, compare, and only then store."""

import random
import time
from collections.abc import Sequence
from functools import partial

from django.conf import settings

from annotate.analysis.derive import bring_up_to_date
from annotate.analysis.models import Consensus
from annotate.cases.films import load_pixels
from annotate.cases.models import Case
from annotate.jobs.work import Work
from annotate.learning import splits, versions
from annotate.learning.cards import Card
from annotate.learning.features import StoredFeatures, feature_key
from annotate.learning.loading import model_of
from annotate.learning.loop import cases_learned
from annotate.learning.models import Trial
from annotate.learning.promotion import Verdict, judge
from annotate.learning.schedule import schedule_learning, schedule_test
from annotate.learning.suggesting import suggestion_for
from annotate.learning.trials import score, try_model
from annotate.studies.models import Study
from inference.examples import Example, Kind
from inference.model import MOST_FILMS, Model, fit
from morphometry.errors import InputError
from morphometry.marks import Marks
from morphometry.progress import Progress

# These cap the time that scoring takes, as MOST_FILMS caps that of fitting.
MOST_VALIDATION_CASES = 60
MOST_TEST_CASES = 200
FOLD_EFFORT = 0.25


def train(
    work: Work, *, kind: Kind, use_all: bool = False, seed: int = 0, milestone: int | None = None
) -> dict[str, object] | None:
    """`milestone` marks a training that the loop asked for, so that it asks only once."""
    study, began = work.study, time.monotonic()
    versions.require_trainable(study)
    if milestone and milestone <= cases_learned(study):
        return None
    bring_up_to_date(study)
    labelled = splits.count_labelled(study)
    partition = splits.partition(study, use_all=use_all)
    if not partition.train:
        raise InputError(
            "Every case with readings is in the test or the validation split."
            if partition.validation or partition.test
            else "There is nothing to learn from yet. Read at least one case first."
        )

    validates = splits.scorable(partition.validation)
    folds = [] if use_all or validates else list(partition.folds())
    fitted = 0.5 if folds else 0.8 if validates else 1
    model, cases = _fit(study, kind, partition.train, seed, _part(work.progress, 0, fitted))

    trials: list[Trial] = []
    if validates:
        progress = _part(work.progress, fitted, 0.9)
        role = Trial.Role.VALIDATION
        trials += try_model(model, validates, role, most=MOST_VALIDATION_CASES, progress=progress)
    for index, fold in enumerate(folds):
        start, end = (fitted + (0.9 - fitted) * step / len(folds) for step in (index, index + 1))
        trials += _try_fold(study, kind, *fold, seed, _part(work.progress, start, end))
    if trials:
        model = model.calibrated((trial.marks, trial.reference) for trial in trials)

    if use_all:
        verdict = Verdict(
            True, "Trained on all cases outside the test split, without a comparison."
        )
    else:
        current = versions.current_model(study)
        verdict = judge(current, trials, films=len(cases), progress=_part(work.progress, 0.9, 1))
    card = Card(
        protocol=study.protocol.name,
        labelled=labelled,
        films=len(cases),
        patients=len({case.patient_key for case in cases}),
        film_digests=[str(case.pixel_digest) for case in cases],
        seed=seed,
        seconds=round(time.monotonic() - began, 1),
        scores={trials[0].role: score(trials, study.protocol)} if trials else {},
        verdict=verdict.reason,
    )
    with versions.new_weights(study, model.to_bytes()) as weights, work.commit():
        version = versions.add_version(study, kind, weights=weights, card=card, trained_on=cases)
        for trial in trials:
            trial.model_version = version
        Trial.objects.bulk_create(trials)
        if verdict.promote:
            versions.make_current(version=version, actor=None)
        if splits.scorable(partition.test):
            schedule_test(version)
        schedule_learning(study)
    return {"version": version.number}


def test(work: Work, *, number: int) -> None:
    """Give a version its reported score. The test cases have had no say in anything else."""
    version = work.study.model_versions.get(number=number)
    if not version.can_suggest:
        return
    seen = set(versions.trained_patients(version))
    unseen = [entry for entry in splits.partition(work.study).test if entry.patient not in seen]
    role = Trial.Role.TEST

    def suggest(case: Case) -> Marks:
        marks: Marks = suggestion_for(case, version, work).marks
        return marks

    trials = list(
        try_model(
            model_of(version),
            unseen,
            role,
            most=MOST_TEST_CASES,
            progress=work.progress,
            # Kept as suggestions, these let the report set the model beside the readers at once.
            suggest=suggest if version.is_current else None,
        )
    )
    if not trials:
        return
    for trial in trials:
        trial.model_version = version
    version.card["scores"][role] = score(trials, work.study.protocol)
    with work.commit():
        Trial.objects.bulk_create(trials, ignore_conflicts=True)
        version.save(update_fields=["card"])


def _fit(
    study: Study,
    kind: Kind,
    entries: Sequence[splits.Labelled],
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


def _try_fold(
    study: Study,
    kind: Kind,
    kept: list[splits.Labelled],
    held_out: list[splits.Labelled],
    seed: int,
    progress: Progress,
) -> list[Trial]:
    def fitting(done: float, doing: str) -> None:
        progress(0.8 * done, "Cross-validating")

    model, _ = _fit(study, kind, kept, seed, fitting, FOLD_EFFORT)
    role, most = Trial.Role.CROSS_VALIDATION, MOST_VALIDATION_CASES // splits.FOLDS
    return list(try_model(model, held_out, role, most=most, progress=_part(progress, 0.8, 1)))


def _part(progress: Progress, start: float, end: float) -> Progress:
    return lambda done, doing: progress(start + (end - start) * done, doing)
