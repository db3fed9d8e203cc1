"""Erasing a patient or a whole study: the only ways in which readings are ever deleted."""

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from annotate.analysis import erasure as reports
from annotate.cases import erasure as films
from annotate.cases.models import Case
from annotate.exchange import erasure as exports
from annotate.jobs.models import Job
from annotate.jobs.queue import cancel, enqueue
from annotate.jobs.work import Work
from annotate.learning import erasure as models
from annotate.protocols.models import ProtocolVersion
from annotate.site.storage import delete_folder
from annotate.studies import audit
from annotate.studies.models import Member, Study

ERASE_STUDY = "annotate.studies.erasure.finish_erasing"
CASES_PER_BATCH = 100
"""Few enough that readers in other studies wait for SQLite's lock only briefly."""


def films_of_patient(case: Case) -> QuerySet[Case]:
    return Case.objects.filter(study=case.study_id, patient_key=case.patient_key)


@transaction.atomic
def erase_patient(*, case: Case, actor: Member | None) -> int:
    """Erase every case of this case's patient from its study, and count them.

    Readings, measurements and suggestions go too, and so do the models, reports and releases that
    hold them. A patient's request outranks a lock.
    """
    cases = films_of_patient(case)
    case_ids = list(cases.values_list("pk", flat=True))
    _erase_cases(case.study, cases)
    audit.record(case.study, actor, "patient.erased", case_ids=case_ids)
    return len(case_ids)


@transaction.atomic
def erase_study(*, study: Study, actor: Member) -> Job:
    """Shut everyone else out at once, and have a worker erase the study.

    The actor stays in it to the end, so that they can ask again if the worker fails.
    """
    now = timezone.now()
    Study.objects.filter(pk=study.pk).update(locked_at=now)
    study.members.exclude(pk=actor.pk).filter(removed_at=None).update(removed_at=now)
    study.invitations.all().delete()
    for job in study.jobs.filter(state__in=[Job.State.QUEUED, Job.State.RUNNING]):
        cancel(job)
    audit.record(study, actor, "study.erasing")
    # The job does not belong to the study, or it would erase itself.
    return enqueue(ERASE_STUDY, title="Erasing a study", user=actor.user, study_id=study.pk)


def finish_erasing(work: Work, study_id: int) -> None:
    """The job behind `erase_study`."""
    study = Study.objects.filter(pk=study_id).first()
    if study is None:
        return
    total, done = study.cases.count(), 0
    while batch := list(study.cases.values_list("pk", flat=True)[:CASES_PER_BATCH]):
        with work.commit():
            _erase_cases(study, Case.objects.filter(pk__in=batch))
        done += len(batch)
        work.progress(min(done / total, 1), "Erasing the cases")
    # Files go before the last rows: without those, nobody could ask again for what is left.
    delete_folder(study.folder)
    with work.commit():
        version: ProtocolVersion | None = study.protocol_version
        study.delete()
        while version:
            previous = version.previous
            version.delete()
            version = previous


def _erase_cases(study: Study, cases: QuerySet[Case]) -> None:
    models.forget_cases(study, cases)
    exports.forget_cases(study, cases)
    reports.forget_cases(study, cases)
    films.forget_cases(cases)
    cases.delete()
    # The outcome of an import names its files.
    study.jobs.filter(state__in=[Job.State.DONE, Job.State.FAILED]).delete()
