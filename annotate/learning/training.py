"""The job that trains a version: fit, validate, calibrate, compare, and only then store."""

import time

from annotate.analysis.derive import bring_up_to_date
from annotate.cases.models import Case
from annotate.jobs.work import Work
from annotate.learning import splits, versions
from annotate.learning.cards import Card
from annotate.learning.fitting import cross_validate, fit_cases, stretch
from annotate.learning.loading import model_of
from annotate.learning.loop import cases_learned
from annotate.learning.models import Trial
from annotate.learning.promotion import Verdict, fold_effort, judge
from annotate.learning.schedule import schedule_learning, schedule_suggestions, schedule_test
from annotate.learning.suggesting import suggestion_for
from annotate.learning.trials import MOST_TEST_CASES, MOST_VALIDATION_CASES, scores, try_model
from inference.examples import Kind
from morphometry.errors import InputError
from morphometry.marks import Marks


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
    fitted = 0.4 if folds else 0.7 if validates else 1
    fitting, scoring = stretch(work.progress, 0, fitted), stretch(work.progress, fitted, 0.85)
    model, cases = fit_cases(study, kind, partition.train, seed=seed, progress=fitting)

    current = versions.current_model(study)
    effort = fold_effort(current, kind)
    if folds:
        trials = cross_validate(study, kind, folds, seed=seed, progress=scoring, effort=effort)
    else:
        role, most = Trial.Role.VALIDATION, MOST_VALIDATION_CASES
        trials = list(try_model(model, validates, role, most=most, progress=scoring))
    if trials:
        model = model.calibrated((trial.marks, trial.reference) for trial in trials)

    if use_all:
        verdict = Verdict(
            True, "Trained on all cases outside the test split, without a comparison."
        )
    else:
        judging = stretch(work.progress, 0.85, 1)
        verdict = judge(current, kind, trials, folds=folds, films=len(cases), progress=judging)
    card = Card(
        protocol=study.protocol.name,
        labelled=labelled,
        films=len(cases),
        patients=len({case.patient_key for case in cases}),
        film_digests=[str(case.pixel_digest) for case in cases],
        seed=seed,
        seconds=round(time.monotonic() - began, 1),
        scores=scores(trials, study.protocol),
        verdict=verdict.reason,
    )
    if folds:
        card["fold_effort"] = effort
    with versions.new_weights(study, model.to_bytes()) as weights, work.commit():
        version = versions.add_version(study, kind, weights=weights, card=card, trained_on=cases)
        for trial in trials:
            trial.model_version = version
        Trial.objects.bulk_create(trials)
        if verdict.promote:
            versions.make_current(version=version, actor=None)
            # Asked for before the test, so that readers do not wait for its score.
            schedule_suggestions(study)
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
    version.card["scores"] |= scores(trials, work.study.protocol)
    with work.commit():
        Trial.objects.bulk_create(trials, ignore_conflicts=True)
        version.save(update_fields=["card"])
