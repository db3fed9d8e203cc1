"""Computing the measurements and the consensus of the cases that changed."""

import math
from collections import defaultdict
from collections.abc import Iterable
from itertools import islice

from django.db import transaction
from django.db.models import Max, Min, QuerySet

from annotate.analysis.models import Change, Consensus, Measurements, Report
from annotate.analysis.observations import READING_FIELDS, observation_of
from annotate.cases.models import Case
from annotate.jobs.work import Work
from annotate.learning.schedule import schedule_learning
from annotate.reading.models import Reading
from annotate.studies.models import Study
from morphometry.agreement.derivation import (
    Observation,
    ObservedCase,
    Reference,
    Results,
    completed,
    measure,
    references,
)
from morphometry.progress import Progress, silent

CHANGES_PER_BATCH = 100
"""Few enough that writing a batch keeps readers waiting for SQLite's lock only briefly."""
VISIBILITY_DISAGREEMENT = 1.0
"""The score of a landmark that only some readers could see: that of a clear misplacement."""


def refresh(work: Work) -> None:
    """The job behind `schedule_refresh` and `invalidate`."""
    bring_up_to_date(work.study, work.progress)


def bring_up_to_date(study: Study, progress: Progress = silent) -> None:
    """Derive everything that was behind when this was called. Any number may run at once."""
    changes = Change.objects.filter(study=study)
    _note_unmeasured(study, changes.filter(case=None))
    span = changes.aggregate(first=Min("pk"), last=Max("pk"))
    if span["last"] is None:
        return
    waiting = changes.filter(pk__lte=span["last"], case__isnull=False).order_by("pk")
    first = True
    while batch := list(waiting.values_list("pk", "case")[:CHANGES_PER_BATCH]):
        if not first:
            done = (batch[0][0] - span["first"]) / (span["last"] - span["first"] + 1)
            progress(done, "Computing measurements")
        _derive(study.pk, {case_id for _, case_id in batch})
        first = False


def _note_unmeasured(study: Study, requests: QuerySet[Change]) -> None:
    if not (seen := list(requests.values_list("pk", flat=True))):
        return
    unmeasured = Reading.objects.live().filter(assignment__round__study=study, measurements=None)
    case_ids = sorted(set(unmeasured.values_list("assignment__case", flat=True)))
    with transaction.atomic():
        Change.objects.bulk_create(Change(study=study, case_id=pk) for pk in case_ids)
        Change.objects.filter(pk__in=seen).delete()


def _derive(study_id: int, case_ids: set[int]) -> None:
    """Compute outside any transaction, then store the cases whose notes are still the same.

    The notes are read before the data. A change after that adds a note, and a worker that gets
    there first removes them; either way the result in hand is dropped.
    """
    notes = Change.objects.filter(case__in=case_ids).order_by("pk")
    seen = set(notes.values_list("pk", "case"))
    study = Study.objects.select_related("protocol_version").get(pk=study_id)
    measurements, consensuses = _compute(study, case_ids)

    with transaction.atomic():
        current = set(notes.select_for_update().values_list("pk", "case"))
        settled = {case for _, case in seen} - {case for _, case in seen ^ current}
        Measurements.objects.bulk_create(
            [row for case_id in settled for row in measurements[case_id]],
            update_conflicts=True,
            unique_fields=["reading"],
            update_fields=Results._fields,
        )
        Consensus.objects.filter(case__in=settled).delete()
        Consensus.objects.bulk_create(row for row in consensuses if row.case_id in settled)
        Change.objects.filter(pk__in=[pk for pk, case in seen if case in settled]).delete()
        Report.objects.filter(study=study, outdated=False).update(outdated=True)
        if consensuses:
            schedule_learning(study)


def _compute(
    study: Study, case_ids: Iterable[int]
) -> tuple[dict[int, list[Measurements]], list[Consensus]]:
    """The measurements that differ from the stored ones, by case, and every consensus."""
    protocol = study.protocol
    stored = [f"measurements__{name}" for name in Results._fields]
    readings = Reading.objects.live().filter(assignment__case__in=case_ids).order_by("pk")
    fields = ("width", "height", "spacing_x_mm", "spacing_y_mm")
    cases = Case.objects.only(*fields).in_bulk(case_ids)
    rows = [r for r in readings.values(*READING_FIELDS, *stored) if r["assignment__case"] in cases]

    observations = [observation_of(row, str(row["assignment__reader"])) for row in rows]
    by_case: dict[int, list[Observation]] = defaultdict(list)
    for row, observation in zip(rows, observations, strict=True):
        by_case[row["assignment__case"]].append(observation)
    observed = [
        completed(protocol, ObservedCase(cases[pk].spacing_mm, own)) for pk, own in by_case.items()
    ]
    agreed = [
        (cases[pk], basis, position == 0, reference, seen)
        for pk, seen, found in zip(by_case, observed, references(protocol, observed), strict=True)
        for position, (basis, reference) in enumerate(found.items())
    ]
    owners = [cases[row["assignment__case"]] for row in rows] + [entry[0] for entry in agreed]
    observations += [reference.observation for *_, reference, _ in agreed]
    results = iter(measure(protocol, observations, [case.spacing_mm for case in owners]).results())

    measurements = defaultdict(list)
    for row, result in zip(rows, islice(results, len(rows)), strict=True):
        if result != tuple(row[name] for name in stored):
            changed = Measurements(reading_id=row["pk"], **result._asdict())
            measurements[row["assignment__case"]].append(changed)
    return measurements, [
        Consensus(
            case=case,
            basis=basis,
            preferred=preferred,
            marks=reference.observation.marks,
            provenance=_provenance(reference),
            disagreement=_disagreement(case, reference, seen),
            **result._asdict(),
        )
        for (case, basis, preferred, reference, seen), result in zip(agreed, results, strict=True)
    ]


def _provenance(reference: Reference) -> dict[str, dict[str, object]]:
    return {
        key: {
            "method": mark["method"],
            "readers": sorted(map(int, mark["readers"])),
            "spread": mark["spread"],
        }
        for key, mark in reference.marks.items()
    }


def _disagreement(case: Case, reference: Reference, observed: ObservedCase) -> float | None:
    """Relative to the image, so that cases with and without a scale rank together."""
    x, y = case.spacing_mm or (1, 1)
    diagonal = math.hypot(case.width * x, case.height * y) or 1
    spreads = (mark["spread"] for mark in reference.marks.values())
    scores = [100 * spread / diagonal for spread in spreads if spread is not None]
    panel = [o for o in observed.observations if o.role == reference.observation.role]
    unseen = {(key, o.source) for o in panel for key, m in o.marks.items() if not m["points"]}
    if any(
        o.source != reader and key in o.marks and o.marks[key]["points"]
        for key, reader in unseen
        for o in panel
    ):
        scores.append(VISIBILITY_DISAGREEMENT)
    return max(scores, default=None)
