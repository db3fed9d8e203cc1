"""Exports and releases. As on the pages, only a manager's have the cases' names."""

from typing import Any

from django.db.models import QuerySet
from django.http import FileResponse, HttpResponseBase
from rest_framework import serializers as s

from annotate.api.pagination import Paging
from annotate.api.routing import STUDY, Routes
from annotate.api.shapes import JobStatus, Shape
from annotate.api.v1.results import SEE_RESULTS
from annotate.exchange import prepared
from annotate.exchange.exporting import EXPORTS, Exporter
from annotate.exchange.models import Export, Release
from annotate.exchange.views.exports import stream
from annotate.jobs.models import Job
from annotate.studies import audit
from annotate.studies.blinding import note_results_seen
from annotate.studies.models import Member, Role
from morphometry.errors import InputError

routes = Routes("Exports")

RELEASES = f"{STUDY}releases/"


class ExportChoice(Shape):
    format = s.ChoiceField(list(EXPORTS))
    content = s.ChoiceField(["readings", "consensus", "models"], default="readings")


class NewExport(ExportChoice):
    images = s.BooleanField(default=False, help_text="Only for a manager.")


class PreparedExport(NewExport):
    id = s.IntegerField()
    job = JobStatus(allow_null=True)
    notes = s.SerializerMethodField(help_text="What it leaves out.")

    def get_notes(self, export: Export) -> list[str]:
        return prepared.exporter_of(export).notes()


class NewRelease(Shape):
    images = s.BooleanField(default=False)
    description = s.CharField(required=False, max_length=5000, help_text="For the datasheet.")
    licence = s.CharField(required=False, max_length=200)


class ListedRelease(s.ModelSerializer[Release]):
    class Meta:
        model = Release
        fields = [
            *("version", "images", "description", "licence", "counts", "size", "sha256"),
            *("created_at", "withdrawn_at"),
        ]


@routes.get(f"{STUDY}export/", *SEE_RESULTS, query=ExportChoice, file="*/*", results=True)
def stream_export(member: Member, **choice: Any) -> HttpResponseBase:
    """Stream an export at once. Images, `xlsx` and `dicom-sr` take a job: see `exports/`."""
    exporter = _exporter(member, **choice)
    if exporter.is_slow:
        raise InputError("This format takes a job. Ask for it with a POST to exports/.")
    audit.record(member.study, member, "study.exported", format=exporter.format_name)
    note_results_seen(member)
    return stream(exporter)


@routes.post(
    f"{STUDY}exports/", *SEE_RESULTS, body=NewExport, reply=PreparedExport, status=202, results=True
)
def request_export(member: Member, **choice: Any) -> Export:
    """Have a job make an export in any format."""
    exporter = _exporter(member, **choice)
    audit.record(member.study, member, "study.exported", format=exporter.format_name)
    return prepared.request_export(member=member, exporter=exporter)


@routes.get(f"{STUDY}exports/<int:pk>/file/", *SEE_RESULTS, file="*/*", results=True)
def get_export_file(member: Member, pk: int) -> FileResponse:
    """An export of yours, once its job is done."""
    response = prepared.export_file(member=member, pk=pk)
    note_results_seen(member)
    return response


@routes.get(RELEASES, *SEE_RESULTS, query=Paging, reply=ListedRelease, key="version", results=True)
def list_releases(member: Member) -> QuerySet[Release]:
    """The study's releases."""
    return member.study.releases.all()


@routes.post(RELEASES, Role.MANAGER, body=NewRelease, reply=JobStatus, status=202, results=True)
def request_release(member: Member, **release: Any) -> Job:
    """Have a job freeze the study as its next release, unless one holds exactly the same."""
    return prepared.request_release(member=member, **release)


@routes.get(f"{RELEASES}<int:number>/file/", *SEE_RESULTS, file="application/zip", results=True)
def get_release_file(member: Member, number: int) -> FileResponse:
    """The archive of the release with this version. One with images is only for a manager."""
    response = prepared.release_file(member=member, version=number)
    note_results_seen(member)
    return response


def _exporter(member: Member, *, format: str, **options: Any) -> Exporter:
    return Exporter(member.study, format, member, **options)
