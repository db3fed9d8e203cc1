from django.http import HttpRequest, JsonResponse
from django.shortcuts import get_object_or_404

from annotate.jobs.models import Job
from annotate.studies.access import member_or_404


def status(request: HttpRequest, pk: int) -> JsonResponse:
    job = get_object_or_404(Job, pk=pk)
    if job.study:
        member_or_404(request.user, job.study.slug)
    else:
        get_object_or_404(Job, pk=pk, user=request.user.pk)
    return JsonResponse({"state": job.state, "progress": job.progress, "message": job.message})
