from django.http import HttpRequest, JsonResponse

from annotate.jobs.access import job_or_404
from annotate.studies.access import signed_in


def status(request: HttpRequest, pk: int) -> JsonResponse:
    job, may_read = job_or_404(signed_in(request), pk)
    message = job.message if may_read else ""
    return JsonResponse({"state": job.state, "progress": job.progress, "message": message})
