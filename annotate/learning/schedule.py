"""Asking for the jobs that train and suggest, without importing them."""

from typing import Any

from django.db.models import Max

from annotate.jobs.models import Job, JobQuerySet
from annotate.jobs.queue import enqueue
from annotate.learning.models import ModelVersion
from annotate.studies.models import Study

TRAIN = "annotate.learning.training.train"
TEST = "annotate.learning.training.test"


def schedule_learning(study: Study) -> None:
    """Call when a study gains cases, consensus or an assisted round: it may be time to train."""
    enqueue("annotate.learning.loop.advance", title="Checking on the model", study=study, delay=0.5)


def schedule_training(study: Study, kind: str, **options: Any) -> Job:
    title = f"Training a {kind} model"
    return enqueue(TRAIN, title=title, study=study, queue=Job.Queue.TRAINING, kind=kind, **options)


def schedule_test(version: ModelVersion) -> Job:
    return enqueue(
        TEST,
        title=f"Scoring {version} on the test cases",
        study=version.study,
        queue=Job.Queue.TRAINING,
        number=version.number,
    )


def schedule_suggestions(study: Study) -> Job:
    # Not the `suggesting` queue: that is kept free for somebody who is waiting on one film.
    handler = "annotate.learning.suggesting.suggest"
    return enqueue(handler, title="Making suggestions", study=study, queue=Job.Queue.TRAINING)


def model_jobs(study: Study) -> JobQuerySet:
    """A study's trainings, tests and batches of suggestions."""
    return Job.objects.filter(study=study, queue=Job.Queue.TRAINING)


def jobs_to_show(study: Study) -> list[Job]:
    """Those under way, and the latest of each kind: suggesting must not hide a failed training."""
    jobs = model_jobs(study)
    latest = jobs.values("handler").annotate(last=Max("pk")).values("last")
    shown = jobs.active() | jobs.filter(pk__in=latest).exclude(state=Job.State.DONE)
    return list(shown.order_by("pk"))
