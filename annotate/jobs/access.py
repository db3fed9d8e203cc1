"""Who may ask about a job."""

from django.http import Http404
from django.shortcuts import get_object_or_404

from annotate.accounts.models import User
from annotate.jobs.models import Job
from annotate.studies.access import member_or_404


def job_or_404(user: User, pk: int) -> tuple[Job, bool]:
    """The job, and whether the user may read its message, which may name a patient's file."""
    job = get_object_or_404(Job.objects.select_related("study"), pk=pk)
    may_read = job.user_id == user.pk
    if job.study:
        may_read |= member_or_404(user, job.study.slug).is_manager
    elif not may_read:
        raise Http404
    return job, may_read
