"""A study's report and statistics, and the agreement in a table from elsewhere."""

from typing import Any, cast

from django.http import Http404, HttpResponse
from rest_framework import serializers as s

from annotate.accounts.models import User
from annotate.analysis import reports
from annotate.analysis.forms import MAX_SHEET_BYTES
from annotate.analysis.models import Report
from annotate.analysis.views import file_response
from annotate.api.routing import STUDY, Routes
from annotate.api.shapes import JobStatus, Number, ObjectField, Shape
from annotate.api.v1.results import SEE_RESULTS
from annotate.studies.blinding import note_results_seen
from annotate.studies.models import Member
from morphometry.errors import InputError
from morphometry.formats.files import File

routes = Routes("Reports")

REPORT = f"{STUDY}report/"


def _pair(child: "s.Field[Any, Any, Any, Any]") -> s.ListField:
    return s.ListField(child=child, min_length=2, max_length=2)


class ReportOptions(Shape):
    comparisons = s.ListField(
        child=_pair(_pair(s.CharField(max_length=300))),
        required=False,
        help_text="Pairs of `[source, measurement]`. A report's `choices` lists the sources.",
    )
    subgroup = s.CharField(required=False, max_length=300, help_text="A key of the metadata.")


class MadeReport(Shape):
    made_at = s.DateTimeField()
    outdated = s.SerializerMethodField(help_text="Whether the study has changed since.")
    files = s.ListField(child=s.CharField())
    options = ObjectField()
    choices = ObjectField(help_text="The `sources` and `variables` for options.")

    def get_outdated(self, report: Report) -> bool:
        return reports.is_outdated(report)


class FileName(Shape):
    name = s.CharField(default="report.zip", help_text="One of its `files`; by default all.")


class RatingsFile(Shape):
    table = s.FileField(help_text="CSV or XLSX, long or wide.")
    unit = s.CharField(required=False, max_length=20)
    tolerances = s.ListField(child=Number(min_value=0), required=False, max_length=10)
    thresholds = s.ListField(child=Number(), required=False, max_length=10)
    classes = s.CharField(required=False, max_length=2000, help_text="The scale, such as `I,II`.")


class SheetAgreement(Shape):
    measurements = ObjectField(help_text="As in `statistics.json`.")
    notes = s.ListField(child=s.CharField())


@routes.post(REPORT, *SEE_RESULTS, body=ReportOptions, reply=JobStatus, status=202, results=True)
def request_report(member: Member, **options: object) -> object:
    """Have the report made. It replaces the last one when it is ready."""
    return reports.request_report(actor=member, options=cast(reports.Options, options)).job


@routes.get(REPORT, *SEE_RESULTS, reply=MadeReport, results=True)
def get_report(member: Member) -> Report:
    """The last report that was made."""
    if not (report := reports.latest_report(member.study)):
        raise Http404
    return report


@routes.get(f"{REPORT}statistics/", *SEE_RESULTS, file="application/json", results=True)
def get_statistics(member: Member) -> HttpResponse:
    """The last report's `statistics.json`."""
    return get_report_file(member, name="statistics.json")


@routes.get(f"{REPORT}file/", *SEE_RESULTS, query=FileName, file="*/*", results=True)
def get_report_file(member: Member, *, name: str) -> HttpResponse:
    """The last report's printable page, its tables, a figure, or all as a ZIP."""
    response = file_response(get_report(member), name)
    note_results_seen(member)
    return response


@routes.post("agreement/", body=RatingsFile, reply=SheetAgreement)
def analyse_table(user: User, *, table: Any, **options: Any) -> dict[str, object]:
    """The reliability of measurements that were made elsewhere. Nothing is stored."""
    from annotate.analysis.sheets import analyse_sheet
    from morphometry.agreement.serialise import plain

    if table.size > MAX_SHEET_BYTES:
        raise InputError("This file is too large for a request. Use `fiducial agreement`.")
    results = analyse_sheet(File(table.name, table.read()), while_waiting=True, **options)
    return {"measurements": plain(results.measurements), "notes": results.notes}
