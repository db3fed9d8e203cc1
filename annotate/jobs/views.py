from django.http import Http404, HttpRequest, JsonResponse
from django.shortcuts import get_object_or_404

from annotate.jobs.models import Job
from annotate.studies.access import member_or_404


def status(request: HttpRequest, pk: int) -> JsonResponse:
    job = get_object_or_404(Job.objects.select_related("study"), pk=pk)
    # A message may name a file, and a file a patient.
    may_read = job.user_id == request.user.pk
    if job.study:
        may_read |= member_or_404(request.user, job.study.slug).is_manager
    elif not may_read:
        raise Http404
    message = job.message if may_read else ""
    return JsonResponse({"state": job.state, "progress": job.progress, "message": message})
