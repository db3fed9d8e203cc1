"""Giving cases a scale by hand."""

import math
from typing import Any

from django.db import transaction
from django.db.models import QuerySet

from annotate.analysis.refresh import invalidate
from annotate.cases.models import Case
from annotate.studies import audit
from annotate.studies.models import Member, Study
from morphometry.errors import InputError
from morphometry.marks import Mark, Spacing

FINEST_MM, COARSEST_MM = 0.0001, 100
SHORTEST_RULER_PX = 5
_LOGGED_CASES = 20


def check_spacing(spacing: Spacing) -> Spacing:
    if not all(FINEST_MM <= value <= COARSEST_MM for value in spacing):
        raise InputError(f"A pixel's size must be between {FINEST_MM} and {COARSEST_MM} mm.")
    return spacing


def parse_spacing(text: str) -> Spacing:
    """`MM`, or `X,Y` for pixels that are not square."""
    advice = "Give the spacing in millimetres with a decimal point, as 0.1, or x and y as 0.1,0.2."
    parts = text.split(",")
    # No pixel is 0 mm wide, so `0,1` is one number with a decimal comma.
    if len(parts) > 2 or text.strip().startswith("0,"):
        raise InputError(advice)
    try:
        spacing = Spacing(float(parts[0]), float(parts[-1]))
    except ValueError:
        raise InputError(advice) from None
    return check_spacing(spacing)


def spacing_from_mark(case: Case, mark: Mark, length_mm: float) -> Spacing:
    """The scale at which a ruler is this long, or a marker ball this wide.

    One length cannot give two numbers, so pixels keep their file's shape, or else their last one.
    """
    width, height = case.file_spacing[:2] or case.spacing_mm or (1, 1)
    aspect = height / width
    if "radius" in mark:
        length_px = 2 * mark["radius"]
    else:
        (x0, y0), (x1, y1) = mark["points"]
        length_px = math.hypot(x1 - x0, (y1 - y0) * aspect)
    if not length_px >= SHORTEST_RULER_PX:
        raise InputError(f"Mark something that is at least {SHORTEST_RULER_PX} pixels across.")
    return check_spacing(Spacing(length_mm / length_px, aspect * length_mm / length_px))


@transaction.atomic
def calibrate(
    *,
    study: Study,
    cases: QuerySet[Case],
    spacing: Spacing,
    actor: Member | None,
    evidence: dict[str, Any] | None = None,
) -> int:
    """Set the scale of these cases, and have their lengths computed again. Returns their number.

    `evidence` is the `method` (`ruler` or `ball`), with its `mark` and `length_mm`, if not typed.
    """
    study.require_unlocked()
    evidence = evidence or {"method": "typed"}
    cases = cases.filter(study=study)
    # First, because the cases may have been chosen by the scale that they are about to lose.
    invalidate(study, cases)
    first = list(cases.order_by("pk").values_list("pk", flat=True)[:_LOGGED_CASES])
    count = cases.update(**spacing_fields(check_spacing(spacing), "manual", evidence))
    details = {"count": count, "cases": first, "method": evidence["method"], "spacing_mm": spacing}
    audit.record(study, actor, "case.calibrated", **details)
    return count


@transaction.atomic
def reset_calibration(*, case: Case, actor: Member | None) -> None:
    """Go back to the scale that the case's file gave, or to none."""
    case.study.require_unlocked()
    fields = spacing_fields(None, "none")
    if case.file_spacing:
        x, y, source = case.file_spacing
        fields = spacing_fields(Spacing(x, y), source)
    cases = Case.objects.filter(pk=case.pk)
    invalidate(case.study, cases)
    cases.update(**fields)
    audit.record(case.study, actor, "case.calibration_reset", case=case.pk)


def spacing_fields(
    spacing: Spacing | None, source: str, evidence: dict[str, Any] | None = None
) -> dict[str, Any]:
    x, y = spacing or (None, None)
    return {
        "spacing_x_mm": x,
        "spacing_y_mm": y,
        "spacing_source": source,
        "calibration": evidence or {},
    }
