"""Searching a PACS, pulling cases from it and sending results back."""

from typing import Any

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from rest_framework import serializers as s

from annotate.accounts.models import User
from annotate.api.pagination import Paging
from annotate.api.routing import STUDY, Routes
from annotate.api.shapes import Id, JobStatus, Shape, Text, valid
from annotate.jobs.models import Job
from annotate.pacs import searching, transfers
from annotate.pacs.forms import EndpointForm, SearchForm
from annotate.pacs.models import Endpoint
from annotate.studies.models import Member, Role, Study

routes = Routes("PACS")

PACS = f"{STUDY}pacs/<int:pk>/"


class UsablePacs(Shape):
    id = s.IntegerField()
    name = s.CharField()
    is_dicomweb = s.BooleanField(help_text="If not, it can only be sent reports.")


class PacsSettings(Shape):
    id = s.IntegerField(read_only=True)
    name = s.CharField()
    url = s.CharField(help_text="A DICOMweb root, or `dicom://TITLE@host:port`.")
    username = s.CharField(required=False, allow_blank=True)
    secret = Text(required=False, write_only=True, help_text="A password, or a bearer token.")
    studies = s.SlugRelatedField("slug", many=True, queryset=Study.objects.all())


class PacsQuery(Shape):
    patient_id = s.CharField(required=False)
    patient_name = s.CharField(required=False, help_text="Its beginning.")
    accession = s.CharField(required=False)
    description = s.CharField(required=False, help_text="A part of the study's.")
    modality = s.CharField(required=False)
    since = s.DateField(required=False)
    until = s.DateField(required=False)
    offset = s.IntegerField(required=False)


class Series(Shape):
    key = s.CharField(help_text="To pull it by.")
    patient_id = s.CharField()
    patient_name = s.CharField()
    accession = s.CharField()
    date = s.CharField()
    modality = s.CharField()
    description = s.CharField()
    images = s.CharField()


class FoundSeries(Shape):
    results = Series(many=True)
    next_offset = s.IntegerField(allow_null=True)


class Pull(Shape):
    series = s.ListField(child=s.CharField(), min_length=1, max_length=searching.PAGE_SIZE)
    frame = Id(required=False, help_text="Which frame of the images that have several, from 1.")


@routes.get("pacs/", query=Paging, reply=PacsSettings, administrators=True)
def list_pacs_endpoints(user: User) -> QuerySet[Endpoint]:
    """The site's PACS endpoints."""
    return Endpoint.objects.prefetch_related("studies")


@routes.post("pacs/", body=PacsSettings, reply=PacsSettings, status=201, administrators=True)
def add_pacs_endpoint(user: User, **settings: Any) -> Endpoint:
    """Set up a PACS for some studies' managers."""
    return valid(EndpointForm(settings)).save()


@routes.put("pacs/<int:pk>/", body=PacsSettings, reply=PacsSettings, administrators=True)
def change_pacs_endpoint(user: User, pk: int, **settings: Any) -> Endpoint:
    """Change an endpoint. Its secret stays unless you give one or change the address."""
    return valid(EndpointForm(settings, instance=get_object_or_404(Endpoint, pk=pk))).save()


@routes.delete("pacs/<int:pk>/", administrators=True)
def remove_pacs_endpoint(user: User, pk: int) -> None:
    """Remove an endpoint."""
    get_object_or_404(Endpoint, pk=pk).delete()


@routes.get(f"{STUDY}pacs/", Role.MANAGER, query=Paging, reply=UsablePacs)
def list_study_pacs(member: Member) -> QuerySet[Endpoint]:
    """The endpoints that this study may use."""
    return member.study.pacs_endpoints.all()


@routes.post(f"{PACS}search/", Role.MANAGER, body=PacsQuery, reply=FoundSeries)
def search_pacs(member: Member, pk: int, **query: Any) -> dict[str, object]:
    """Find series. It is a POST so that no URL names a patient."""
    endpoint, form = _endpoint(member, pk), valid(SearchForm(query))
    offset = form.cleaned_data["offset"] or 0
    found, following = searching.find_series(
        endpoint=endpoint, filters=form.filters(), offset=offset, actor=member
    )
    results = [{"key": key, **series._asdict()} for key, series in found]
    return {"results": results, "next_offset": following}


@routes.post(f"{PACS}pull/", Role.MANAGER, body=Pull, reply=JobStatus, status=202)
def pull_from_pacs(member: Member, pk: int, **pull: Any) -> Job:
    """Add series as cases, by the keys that a search gave."""
    return transfers.request_pull(endpoint=_endpoint(member, pk), actor=member, **pull)


@routes.post(f"{PACS}send/", Role.MANAGER, reply=JobStatus, status=202, results=True)
def send_to_pacs(member: Member, pk: int) -> Job:
    """Send each case's consensus back as a structured report."""
    return transfers.request_send(endpoint=_endpoint(member, pk), actor=member)


def _endpoint(member: Member, pk: int) -> Endpoint:
    return get_object_or_404(member.study.pacs_endpoints, pk=pk)
