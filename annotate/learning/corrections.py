"""How often, and how far, readers correct the suggestions that they are shown."""

from collections import defaultdict
from statistics import median
from typing import NamedTuple

from django.db.models import Exists, F, OuterRef

from annotate.reading.models import Reading
from annotate.rounds.models import Assignment, Mode
from annotate.studies.models import Study
from inference.scoring import compare
from morphometry.marks import Spacing

RECENT = 200
CONSIDERED = 5 * RECENT
"""Assignments, of which some are skipped, still open or excluded."""


class Correction(NamedTuple):
    label: str
    shown: int
    share_corrected: float
    median_move: float | None


class Corrections(NamedTuple):
    readings: int
    unit: str
    by_input: list[Correction]


def recent_corrections(study: Study) -> Corrections:
    """Over the latest assisted readings, which are the ones that tell of the current model."""
    turns = Assignment.objects.filter(round__in=list(study.rounds.all()), mode=Mode.ASSISTED)
    # By a sum, so that no planner walks back through the ids of every other study.
    latest = list(turns.order_by((F("pk") + 0).desc()).values_list("pk", flat=True)[:CONSIDERED])
    counted = Reading.objects.counted(study).filter(
        pk=OuterRef("pk"), assignment__suggestion__isnull=False
    )
    assisted = Reading.objects.filter(Exists(counted), assignment__in=latest)
    rows = assisted.order_by("-pk").values_list(
        "marks",
        "assignment__suggestion__marks",
        "assignment__case__spacing_x_mm",
        "assignment__case__spacing_y_mm",
    )[:RECENT]
    in_mm = all(x for *_, x, _y in rows)
    corrected, moves = defaultdict(list), defaultdict(list)
    for marks, suggested, x, y in rows:
        for key in marks.keys() & suggested.keys():
            corrected[key].append(marks[key].get("origin") != "accepted")
        # Outlines are left out: their distances take too long for a page.
        moved = {
            k: m for k, m in marks.items() if len(m["points"]) == 1 and corrected[k][-1:] == [True]
        }
        for key, error in compare(
            moved, suggested, Spacing(x, y) if in_mm and x and y else None
        ).items():
            moves[key].append(error.px if error.mm is None else error.mm)
    by_input = [
        Correction(
            entry.label,
            shown=len(corrected[entry.key]),
            share_corrected=sum(corrected[entry.key]) / len(corrected[entry.key]),
            median_move=median(moves[entry.key]) if moves[entry.key] else None,
        )
        for entry in study.protocol.inputs
        if corrected[entry.key]
    ]
    return Corrections(len(rows), "mm" if in_mm else "px", by_input)
