"""A film with marks over it, as frontend/rounds/film.js shows it."""

from collections.abc import Sequence

from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.urls import reverse
from django.views.decorators.http import require_safe

from annotate.cases.films import describe, tile_response
from annotate.cases.models import Case
from annotate.rounds.adjudication import LabelledMarks
from annotate.studies.access import study_view
from annotate.studies.blinding import is_hidden
from annotate.studies.models import Member, Role


def film_json(
    member: Member, case: Case, readers: Sequence[LabelledMarks] = (), *, tiles: str = ""
) -> dict[str, object] | None:
    """None for a case that has only values, and for a film that this member must not see."""
    if not case.width or is_withheld(member, case):
        return None
    tiles = tiles or f"{reverse('rounds:review', args=[member.study.slug, case.pk])}tiles/"
    inputs = [
        entry.model_dump(include={"key", "kind", "label"}) for entry in member.study.protocol.inputs
    ]
    return {"film": describe(case, tiles), "inputs": inputs, "readers": readers}


def is_withheld(member: Member, case: Case) -> bool:
    return case.burned_in and not member.is_manager


@study_view(Role.MANAGER, Role.ANALYST)
@require_safe
def tile(
    request: HttpRequest, member: Member, pk: int, level: int, column: int, row: int
) -> HttpResponse:
    case = get_object_or_404(member.study.cases, pk=pk)
    if is_withheld(member, case):
        raise Http404
    # A manager screens the films before anybody reads them.
    if not member.is_manager and is_hidden(member, case):
        raise PermissionDenied("You may still get this case to read blind.")
    return tile_response(case, level, column, row)
