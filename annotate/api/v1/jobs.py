"""Background work: how far it has got, and stopping it."""

from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from rest_framework import serializers as s

from annotate.accounts.models import User
from annotate.api.pagination import Paging
from annotate.api.routing import STUDY, Routes
from annotate.api.shapes import JobStatus, ObjectField
from annotate.jobs.access import job_or_404
from annotate.jobs.models import Job
from annotate.jobs.queue import cancel
from annotate.studies.erasure import ERASE_STUDY
from annotate.studies.models import Member, Role
from morphometry.errors import InputError

routes = Routes("Jobs")


class JobOutcome(JobStatus):
    result = ObjectField(help_text="Empty unless the job was started for you.")

    class Meta(JobStatus.Meta):
        fields = [*JobStatus.Meta.fields, "result"]


class JobFilter(Paging):
    state = s.ChoiceField(Job.State.values, required=False)


@routes.get(f"{STUDY}jobs/", Role.MANAGER, query=JobFilter, reply=JobStatus)
def list_jobs(member: Member, **filters: str) -> QuerySet[Job]:
    """The study's recent jobs."""
    return member.study.jobs.filter(**filters).defer("arguments", "result")


@routes.get("jobs/<int:pk>/", reply=JobOutcome)
def get_job(user: User, pk: int) -> Job:
    """A job's state. Its words go only to whoever started it and to the study's managers."""
    job, may_read = job_or_404(user, pk)
    if not may_read:
        job.title = job.message = ""
    # What a job found for the study as a whole may tell of cases that this user reads blind.
    if job.user_id != user.pk:
        job.result = {}
    return job


@routes.post("jobs/<int:pk>/cancel/", reply=JobOutcome)
def cancel_job(user: User, pk: int) -> Job:
    """Stop a job that you started, or one in a study that you manage."""
    job, may_read = job_or_404(user, pk)
    if not may_read:
        raise PermissionDenied("This needs the role of manager in the study.")
    if job.handler == ERASE_STUDY:
        raise InputError("An erasure cannot be stopped halfway.")
    cancel(job)
    return get_job(user, pk)
