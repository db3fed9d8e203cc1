from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.views.decorators.http import require_http_methods

from annotate.accounts.models import User
from annotate.jobs.models import Job
from annotate.jobs.queue import enqueue
from annotate.studies.access import signed_in

HANDLER = "annotate.demo.studies.run"


@require_http_methods(["GET", "HEAD", "POST"])
def create(request: HttpRequest) -> HttpResponse:
    """Start the demo's job, show its progress, and go to the studies when it is done."""
    user = signed_in(request)
    if request.method == "POST":
        request_demo(user)
        return redirect("demo:create")
    job = Job.objects.filter(handler=HANDLER, user=user).order_by("pk").last()
    if job and job.state == Job.State.DONE:
        return redirect("/")
    return TemplateResponse(request, "demo/create.html", {"job": job})


def request_demo(user: User) -> Job:
    return enqueue(HANDLER, title="Making the demo", user=user)
