"""The correction loop: retrain as readings arrive, and keep every case suggested."""

from django.db.models import Exists, OuterRef, QuerySet

from annotate.cases.models import Case
from annotate.jobs.models import Job
from annotate.jobs.work import Work
from annotate.learning import schedule, splits, versions
from annotate.learning.models import ModelVersion
from annotate.rounds.models import Mode
from annotate.studies import audit
from annotate.studies.models import Member, Study
from morphometry.errors import InputError


def advance(work: Work) -> None:
    """Ask for whichever of training and suggesting is due. This job needs no torch."""
    study = work.study
    if study.locked_at:
        return
    trainings = study.jobs.filter(handler=schedule.TRAIN)
    if retrains_by_itself(study) and not trainings.active().exists():
        due = milestone(splits.count_labelled(study))
        # One that failed or was cancelled is not tried again until the next milestone.
        tried = trainings.filter(arguments__milestone=due).exclude(state=Job.State.DONE)
        if due > cases_learned(study) and not tried.exists():
            schedule.schedule_training(study, ModelVersion.Kind.QUICK, milestone=due)
    current = versions.current_model(study)
    if current and current.can_suggest and unsuggested(current).exists():
        schedule.schedule_suggestions(study)


def start_training(*, study: Study, actor: Member | None, kind: str, **options: int) -> Job:
    """Train now, whatever the loop would do. The options are those of `training.train`."""
    versions.require_trainable(study)
    if not 0 <= options.get("seed", 0) < 2**32:
        raise InputError(f"The seed must be a whole number from 0 to {2**32 - 1:,}.")
    audit.record(study, actor, "model.training_started", kind=kind)
    return schedule.schedule_training(study, kind, **options)


def retrains_by_itself(study: Study) -> bool:
    """Only where suggestions will be shown: a blind study should not pay for a model unasked."""
    return study.kind != Study.Kind.VALIDATION and not study.simulated and _assists(study)


def cases_learned(study: Study) -> int:
    """How many cases were labelled at the last training. Without a current model, none counts."""
    if not versions.current_model(study):
        return 0
    cards = study.model_versions.filter(withdrawn_at=None).values_list("card", flat=True)
    return max(int(card.get("labelled", 0)) for card in cards)


def milestone(labelled: int) -> int:
    """The last of 1, 2, 5, 10, 20, 50 and so on that this number of cases has reached."""
    decade = int(10 ** (len(str(labelled)) - 1))
    return max(step * decade for step in (0, 1, 2, 5) if step * decade <= labelled)


def unsuggested(version: ModelVersion) -> QuerySet[Case]:
    """The cases that still need this version's suggestion, to be read or to score it."""
    study = version.study
    cases = study.cases.included().readable()
    cases = cases.exclude(Exists(version.suggestions.filter(case=OuterRef("pk"))))
    if _assists(study):
        return cases
    return cases.exclude(patient_key__in=versions.trained_patients(version))


def _assists(study: Study) -> bool:
    return study.rounds.filter(mode=Mode.ASSISTED, closed_at=None).exists()
