"""The film on which a manager shows readers where each input goes."""

import orjson
from django.contrib import messages
from django.db import transaction
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect
from django.template.response import TemplateResponse
from django.urls import reverse
from django.views.decorators.http import require_safe

from annotate.cases.films import describe, tile_response
from annotate.cases.models import Case
from annotate.cases.names import case_named, printable
from annotate.reading.models import Example, Reading
from annotate.reading.shown import Json, protocol_json
from annotate.rounds.screening import exclude_cases
from annotate.studies import audit
from annotate.studies.access import study_view
from annotate.studies.models import Member, Role, Study
from morphometry.errors import InputError
from morphometry.protocols import validate_marks

EXCLUSION_REASON = "Example film for readers"
NAMES_OFFERED = 200


@transaction.atomic
def set_example(*, case: Case, marks: object, actor: Member | None) -> None:
    """Show these marks to every reader. The case is excluded, as it can no longer be read blind."""
    study = case.study
    study.require_unlocked()
    _require_suitable(case)
    marks = validate_marks(study.protocol, marks, width=case.width, height=case.height)
    if not marks:
        raise InputError("Place at least one landmark on the example.")
    if not case.exclusion_reason:
        cases = study.cases.filter(pk=case.pk)
        exclude_cases(study=study, cases=cases, reason=EXCLUSION_REASON, actor=actor)
    Example.objects.update_or_create(study=study, defaults={"case": case, "marks": marks})
    audit.record(study, actor, "example.set", case=case.pk)


@transaction.atomic
def remove_example(*, study: Study, actor: Member | None) -> None:
    """Go back to the schematic. The case stays excluded, since readers may have seen its marks."""
    study.require_unlocked()
    if Example.objects.filter(study=study).delete()[0]:
        audit.record(study, actor, "example.removed")


def example_json(study: Study) -> Json | None:
    example = _shown(study)
    return {"film": _film(study, example.case), "marks": example.marks} if example else None


@study_view(Role.MANAGER)
def page(request: HttpRequest, member: Member) -> HttpResponse:
    study, example = member.study, _shown(member.study)
    context: Json = {"example": example}
    try:
        if "remove" in request.POST:
            remove_example(study=study, actor=member)
            return redirect("reading:example", study.slug)
        name = request.GET.get("case")
        if case := _named(study, name) if name else example and example.case:
            marks = example.marks if example and example.case == case else {}
            inputs = protocol_json(study)["inputs"]
            data = {"film": _film(study, case), "inputs": inputs, "marks": marks}
            context |= {"case": case, "data": data}
            if request.method == "POST":
                set_example(case=case, marks=_posted_marks(request), actor=member)
                messages.success(request, "Readers now see this film beside each definition.")
                return redirect("reading:example", study.slug)
    except InputError as error:
        messages.error(request, str(error))
    names = study.cases.readable().order_by("name").values_list("name", flat=True)
    return TemplateResponse(
        request, "reading/example.html", {**context, "names": names[:NAMES_OFFERED]}
    )


@study_view()
@require_safe
def tile(
    request: HttpRequest, member: Member, pk: int, level: int, column: int, row: int
) -> HttpResponseBase:
    case = get_object_or_404(member.study.cases, pk=pk)
    example = _shown(member.study)
    if not member.is_manager and not (example and example.case == case):
        raise Http404
    return tile_response(case, level, column, row)


def _shown(study: Study) -> Example | None:
    """A case that has been taken back into the study is no longer an example."""
    examples = Example.objects.filter(study=study).exclude(case__exclusion_reason="")
    return examples.select_related("case").first()


def _film(study: Study, case: Case) -> Json:
    first_tile = reverse("reading:example_tile", args=[study.slug, case.pk, 0, 0, 0])
    return describe(case, first_tile.removesuffix("0/0/0"))


def _named(study: Study, name: str) -> Case:
    case = case_named(study, printable(name))
    if not case:
        raise InputError(f"This study has no case named “{name:.100}”.")
    _require_suitable(case)
    return case


def _require_suitable(case: Case) -> None:
    if not case.pixel_digest:
        raise InputError("This case has no image.")
    if case.burned_in:
        raise InputError("This film may show identifying text. Check it on the Cases page first.")
    if case.burned_in:
        raise InputError("This film may show identifying text. Check it on the Cases page first.")
    if not case.exclusion_reason and Reading.objects.filter(assignment__case=case).exists():
        raise InputError(
            "This case has readings, which would leave the results. Choose one that has none."
        )


def _posted_marks(request: HttpRequest) -> object:
    try:
        return orjson.loads(request.POST.get("marks", ""))
    except orjson.JSONDecodeError:
        raise InputError("The marks did not arrive as JSON.") from None
