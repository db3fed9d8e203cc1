from collections.abc import Callable
from functools import wraps
from typing import Any

from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.template.response import TemplateResponse
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from annotate.pacs import transfers
from annotate.pacs.forms import EndpointForm, PullForm, SearchForm
from annotate.pacs.models import Endpoint
from annotate.pacs.searching import PAGE_SIZE, find_series
from annotate.studies.access import study_view
from annotate.studies.models import Member, Role
from annotate.studies.outcomes import announced, refusal_shown_on
from morphometry.errors import InputError


def administrators_only(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    @wraps(view)
    def checked(request: HttpRequest, **kwargs: Any) -> HttpResponse:
        if not request.user.is_superuser:
            raise PermissionDenied("Only the site’s administrator sets up a PACS.")
        return view(request, **kwargs)

    return checked


@administrators_only
def endpoints(request: HttpRequest) -> HttpResponse:
    context = {"endpoints": Endpoint.objects.prefetch_related("studies")}
    return TemplateResponse(request, "pacs/endpoints.html", context)


@administrators_only
def edit_endpoint(request: HttpRequest, pk: int | None = None) -> HttpResponse:
    endpoint = None if pk is None else get_object_or_404(Endpoint, pk=pk)
    if endpoint and "remove" in request.POST:
        endpoint.delete()
        return redirect("pacs:endpoints")
    form = EndpointForm(request.POST or None, instance=endpoint)
    if form.is_valid():
        form.save()
        return redirect("pacs:endpoints")
    return TemplateResponse(request, "pacs/endpoint.html", {"form": form, "endpoint": endpoint})


@never_cache
@study_view(Role.MANAGER)
def search(request: HttpRequest, member: Member) -> HttpResponse:
    """The query is posted, and its results are not redirected to, so no URL names a patient."""
    study, chosen = member.study, request.GET.get("pacs", "")
    available = list(study.pacs_endpoints.all())
    endpoint = next((e for e in available if str(e.pk) == chosen), next(iter(available), None))
    form = SearchForm(request.POST or None)
    context: dict[str, Any] = {"endpoints": available, "endpoint": endpoint, "form": form}
    if endpoint:
        jobs = study.jobs.filter(handler__in=[transfers.PULL, transfers.SEND])
        context["job"] = jobs.order_by("pk").last()
        context["sendable"] = transfers.sendable(study, endpoint).count()
    if endpoint and endpoint.is_dicomweb and form.is_valid():
        with refusal_shown_on(form):
            context |= _results(endpoint, form, member)
    return TemplateResponse(request, "pacs/search.html", context)


@study_view(Role.MANAGER)
@require_POST
def transfer(request: HttpRequest, member: Member, pk: int, *, pull: bool) -> HttpResponse:
    endpoint = get_object_or_404(member.study.pacs_endpoints, pk=pk)
    with announced(request):
        if pull:
            series = request.POST.getlist("listed" if "all" in request.POST else "series")
            if not (form := PullForm(request.POST)).is_valid():
                raise InputError("A frame is a whole number, counting from 1.")
            transfers.request_pull(
                endpoint=endpoint, series=series[:PAGE_SIZE], actor=member, **form.cleaned_data
            )
        else:
            transfers.request_send(endpoint=endpoint, actor=member)
    return redirect(reverse("pacs:search", args=[member.study.slug], query={"pacs": pk}))


def _results(endpoint: Endpoint, form: SearchForm, member: Member) -> dict[str, Any]:
    offset = form.cleaned_data["offset"] or 0
    found, following = find_series(
        endpoint=endpoint, filters=form.filters(), offset=offset, actor=member
    )
    previous = max(0, offset - PAGE_SIZE) if offset else None
    return {"searched": True, "results": found, "previous": previous, "next": following}
