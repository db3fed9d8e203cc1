"""A study's cases. Their names and metadata go to managers only."""

from contextlib import ExitStack
from typing import Any

from django.core.exceptions import PermissionDenied
from django.core.files.uploadedfile import UploadedFile
from django.db.models import QuerySet
from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from rest_framework import serializers as s

from annotate.api.errors import BlindedError
from annotate.api.pagination import Paging
from annotate.api.routing import STUDY, Routes
from annotate.api.shapes import (
    Counted,
    Id,
    Number,
    ObjectField,
    PixelSize,
    Shape,
    ids,
    json_of,
    valid,
)
from annotate.api.v1.pixels import PNG, Level, png_response
from annotate.cases import calibration, disk, redaction, search
from annotate.cases.forms import CalibrationForm
from annotate.cases.importing import Importer, Status, read_upload, uploaded_sources
from annotate.cases.models import Case
from annotate.rounds.views.films import is_withheld
from annotate.studies import erasure
from annotate.studies.blinding import is_hidden
from annotate.studies.models import Member, Role
from morphometry.errors import InputError
from morphometry.formats.files import File
from morphometry.marks import Mark, Spacing

routes = Routes("Cases")

CASE = f"{STUDY}cases/<int:pk>/"
MOST_FOUND = 1000


class ManagedCase(s.ModelSerializer[Case]):
    spacing_mm = PixelSize(allow_null=True)
    metadata = ObjectField()

    class Meta:
        model = Case
        fields = [
            *("id", "name", "patient_key", "split", "metadata", "width", "height", "bits"),
            *("window_black", "window_white", "spacing_mm", "spacing_source", "burned_in"),
            *("exclusion_reason", "for_concordance", "created_at"),
        ]


class CaseFilter(Paging):
    show = s.ChoiceField(list(search.SHOW), required=False)


class CaseSearch(Shape):
    text = s.CharField(
        max_length=255,
        help_text="Part of a name, a whole patient id or accession number, or `key=value`.",
    )


class FoundCases(Shape):
    results = ManagedCase(many=True, help_text=f"The first {MOST_FOUND:,}.")


class Images(Shape):
    files = s.ListField(child=s.FileField(allow_empty_file=True), min_length=1)
    spacing = s.CharField(required=False, help_text="Replaces the files' scale: `0.1`, `0.1,0.2`.")
    frame = Id(required=False, help_text="Which frame of the files that have several, from 1.")


class Outcome(Shape):
    path = s.CharField()
    status = json_of(Status)
    message = s.CharField()
    case = ManagedCase(allow_null=True)


class Outcomes(Shape):
    results = Outcome(many=True)


class TableFile(Shape):
    table = s.FileField(help_text="CSV or XLSX, with a column `case`.")


class AppliedTable(Counted):
    warnings = s.ListField(child=s.CharField())


class CaseIds(Shape):
    cases = ids(min_length=1)


class TypedScale(CaseIds):
    spacing_mm = PixelSize()


class MarkedScale(Shape):
    method = s.ChoiceField(["ruler", "ball"])
    mark = json_of(Mark | None, help_text="The ruler's two ends, or a circle around the ball.")
    length_mm = Number(min_value=0, help_text="The ruler's true length, or the ball's diameter.")
    scope = s.ChoiceField(
        ["case", "unscaled", "size"],
        default="case",
        help_text="This case; also those of its size without a scale; or all of its size.",
    )


class Box(Shape):
    left = Number()
    top = Number()
    right = Number()
    bottom = Number()


def case_or_404(member: Member, pk: int) -> Case:
    return get_object_or_404(member.study.cases, pk=pk)


def chosen_cases(member: Member, case_ids: list[int]) -> QuerySet[Case]:
    """All of these cases, or none: a slip in a list must not pass unnoticed."""
    cases = member.study.cases.filter(pk__in=case_ids)
    if unknown := set(case_ids) - set(cases.values_list("pk", flat=True)):
        raise InputError(f"The study has no case {min(unknown)}, so nothing was changed.")
    return cases


@routes.get(f"{STUDY}cases/", Role.MANAGER, query=CaseFilter, reply=ManagedCase)
def list_cases(member: Member, *, show: str = "") -> QuerySet[Case]:
    """The study's cases, in the order in which they were added."""
    return search.find_cases(member.study, show=show)


@routes.post(f"{STUDY}cases/", Role.MANAGER, body=Images, reply=Outcomes)
def upload_cases(
    member: Member,
    *,
    files: list["UploadedFile[bytes]"],
    spacing: str = "",
    frame: int | None = None,
) -> dict[str, object]:
    """Add images, and ZIPs of them, with an outcome for each.

    A refused file does not stop the others, and a file that is sent again adds nothing.
    """
    scale = calibration.parse_spacing(spacing) if spacing else None
    with ExitStack() as archives:
        sources = uploaded_sources(((str(file.name), file) for file in files), archives)
        disk.check_sources(member.study, sources)
        return {"results": list(Importer(member.study, member, scale, frame).run(sources))}


@routes.post(f"{STUDY}cases/search/", Role.MANAGER, body=CaseSearch, reply=FoundCases)
def search_cases(member: Member, *, text: str) -> dict[str, object]:
    """Find cases. It is a POST so that no URL names a patient."""
    return {"results": search.find_cases(member.study, text=text).order_by("pk")[:MOST_FOUND]}


@routes.post(f"{STUDY}cases/table/", Role.MANAGER, body=TableFile, reply=AppliedTable)
def add_case_table(member: Member, *, table: "UploadedFile[bytes]") -> object:
    """Give cases their patients, splits and metadata: all of the table, or none of it."""
    from annotate.cases.table import apply_case_table, read_case_table

    read = read_case_table(File(str(table.name), read_upload(table)))
    return apply_case_table(study=member.study, table=read, actor=member)


@routes.post(f"{STUDY}cases/calibrate/", Role.MANAGER, body=TypedScale, reply=Counted)
def calibrate_cases(member: Member, *, cases: list[int], spacing_mm: Spacing) -> dict[str, int]:
    """Set the size of these cases' pixels."""
    chosen = chosen_cases(member, cases)
    count = calibration.calibrate(
        study=member.study, cases=chosen, spacing=spacing_mm, actor=member
    )
    return {"cases": count}


@routes.get(CASE, Role.MANAGER, reply=ManagedCase)
def get_case(member: Member, pk: int) -> Case:
    """One case."""
    return case_or_404(member, pk)


@routes.get(f"{CASE}pixels/", Role.MANAGER, Role.ANALYST, query=Level, file=PNG)
def get_case_pixels(member: Member, pk: int, *, level: int) -> HttpResponse:
    """The film, as a lossless PNG of 8 or 16 bits."""
    case = case_or_404(member, pk)
    if is_withheld(member, case):
        raise PermissionDenied("This film may show identifying text, so it waits for a manager.")
    # A manager screens the films before anybody reads them.
    if not member.is_manager and is_hidden(member, case):
        raise BlindedError
    return png_response(case, level)


@routes.put(f"{CASE}calibration/", Role.MANAGER, body=MarkedScale, reply=Counted)
def calibrate_by_mark(member: Member, pk: int, **marked: Any) -> dict[str, int]:
    """Set the scale from a ruler or a marker ball on this film."""
    form = valid(CalibrationForm(marked, case=case_or_404(member, pk)))
    spacing, evidence = form.cleaned_data["spacing"], form.cleaned_data["evidence"]
    count = calibration.calibrate(
        study=member.study, cases=form.cases(), spacing=spacing, evidence=evidence, actor=member
    )
    return {"cases": count}


@routes.delete(f"{CASE}calibration/", Role.MANAGER)
def reset_calibration(member: Member, pk: int) -> None:
    """Go back to the file's own scale."""
    calibration.reset_calibration(case=case_or_404(member, pk), actor=member)


@routes.post(f"{CASE}black-out/", Role.MANAGER, body=Box)
def black_out(
    member: Member, pk: int, *, left: float, top: float, right: float, bottom: float
) -> None:
    """Overwrite a rectangle of the film, for good."""
    redaction.black_out(case=case_or_404(member, pk), box=(left, top, right, bottom), actor=member)


@routes.post(f"{STUDY}cases/clear-burned-in/", Role.MANAGER, body=CaseIds, reply=Counted)
def clear_burned_in_flags(member: Member, *, cases: list[int]) -> dict[str, int]:
    """Record that these films show no identifying text, which releases them to readers."""
    chosen = chosen_cases(member, cases)
    count = redaction.clear_burned_in_flags(study=member.study, cases=chosen, actor=member)
    return {"cases": count}


@routes.post(f"{CASE}erase-patient/", Role.MANAGER, reply=Counted)
def erase_patient(member: Member, pk: int) -> dict[str, int]:
    """Erase every case of this case's patient, and all that derives from them, for good."""
    return {"cases": erasure.erase_patient(case=case_or_404(member, pk), actor=member)}
