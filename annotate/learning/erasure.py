"""Withdrawing the models that learned from an erased patient."""

from functools import partial

from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from annotate.cases.models import Case
from annotate.jobs.queue import cancel
from annotate.learning import schedule
from annotate.learning.models import ModelVersion
from annotate.studies import audit
from annotate.studies.models import Study


def forget_cases(study: Study, cases: QuerySet[Case]) -> None:
    """Call in the transaction that deletes these cases, before it does.

    Copies that other studies of the site pinned are withdrawn too. Cached features go with the
    films' own files.
    """
    for job in schedule.model_jobs(study).active():
        cancel(job)
        # The loop does not repeat a training that was cancelled, and this one it should.
        job.delete()
    for version in ModelVersion.objects.filter(trained_on__in=cases, withdrawn_at=None).distinct():
        if version.weights.name:
            transaction.on_commit(partial(default_storage.delete, version.weights.name))
        version.weights, version.is_current, version.withdrawn_at = "", False, timezone.now()
        if version.card:
            version.card["film_digests"] = []
        version.save()
        # What a reader was shown stays, as the record of their reading.
        version.suggestions.filter(assignments=None).delete()
        audit.record(version.study, None, "model.withdrawn", number=version.number)
    schedule.schedule_learning(study)
