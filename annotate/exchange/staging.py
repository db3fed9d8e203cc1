"""Storing a plan whole or not at all, without keeping readers waiting for the database.

Rows are written in short transactions under an unpublished `Import`, which one last transaction
publishes. A study has one unpublished import at a time; one that has gone silent is cleared away.
"""

import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from django.db import transaction
from django.db.models import F, OuterRef, Q, QuerySet, Subquery
from django.utils import timezone

from annotate.analysis.models import Report
from annotate.analysis.refresh import schedule_refresh
from annotate.cases.models import Case
from annotate.exchange.incoming import Incoming, Key
from annotate.exchange.models import Import
from annotate.exchange.plans import BATCH, Plan, batches
from annotate.learning.models import Suggestion
from annotate.learning.versions import outside_model
from annotate.reading.models import Draft, Reading
from annotate.rounds.models import Assignment, Round
from annotate.rounds.planning import imported_round
from annotate.site.lookups import rows_with
from annotate.studies import audit
from annotate.studies.models import Member, Study
from annotate.studies.team import reader_from_file
from morphometry.errors import InputError
from morphometry.progress import Progress

SILENT_AFTER = timedelta(seconds=15)
_WAITING = 0
"""The revision of a reading that waits, superseded, to follow an assignment's present one."""


@contextmanager
def unpublished_import(study: Study, progress: Progress) -> Iterator[Import]:
    """Wait for the study's turn. Unless the block publishes the import, it leaves no trace."""
    while not (source := _begin(study)):
        progress(0.2, "Waiting for another import")
        if not discard_silent(study.imports.all()):
            time.sleep(0.25)
    try:
        yield source
    finally:
        if Import.objects.filter(pk=source.pk, published_at=None).update(active_at=None):
            _discard(source)


def discard_silent(imports: QuerySet[Import]) -> int:
    """Clear away the imports whose process has died. One that was only slow will fail."""
    silent = Q(active_at=None) | Q(active_at__lt=timezone.now() - SILENT_AFTER)
    imports.filter(silent, published_at=None).update(active_at=None)
    given_up = list(imports.filter(active_at=None, published_at=None))
    for source in given_up:
        _discard(source)
    return len(given_up)


@contextmanager
def step(source: Import) -> Iterator[None]:
    """A transaction that begins only if the import has not been given up."""
    with transaction.atomic():
        active = Import.objects.filter(pk=source.pk, active_at__isnull=False)
        if not active.update(active_at=timezone.now()):
            raise InputError(
                "The import stalled and was cleared away. Nothing was stored: try again."
            )
        yield


def store(source: Import, plan: Plan, actor: Member | None, progress: Progress) -> None:
    """Write and publish a plan."""
    study = source.study
    ids = _make_missing(source, plan)
    total = len(plan.suggestions) + len(plan.fresh) + len(plan.revisions)
    written = 0

    @contextmanager
    def batch_step() -> Iterator[None]:
        nonlocal written
        progress(0.3 + 0.7 * min(written / total, 1), "Storing")
        written += BATCH
        with step(source):
            yield

    for batch in batches(list(plan.suggestions.items())):
        suggestions = [_suggestion(source, ids, *item) for item in batch]
        with batch_step():
            Suggestion.objects.bulk_create(suggestions)
    for batch in batches(list(plan.fresh.items())):
        turns = _assignments(ids, dict(batch))
        readings = [
            _reading(source, new, assignment=turn)
            for turn, (_, new) in zip(turns, batch, strict=True)
        ]
        with batch_step():
            Assignment.objects.bulk_create(turns)
            Reading.objects.bulk_create(readings)
    for revisions in batches(list(plan.revisions.items())):
        readings = [
            _reading(source, new, assignment_id=pk, revision=_WAITING, superseded=True)
            for pk, new in revisions
        ]
        with batch_step():
            Reading.objects.bulk_create(readings)

    with step(source):
        Study.objects.select_for_update(no_key=True).get(pk=study.pk).require_unlocked()
        Import.objects.filter(pk=source.pk).update(published_at=timezone.now(), made={})
        if plan.revisions:
            _publish_revisions(source, plan)
        Report.objects.filter(study=study).update(outdated=True)
        audit.record(study, actor, "readings.imported", source=source.pk, **plan.counts)
        schedule_refresh(study)


@transaction.atomic
def _begin(study: Study) -> Import | None:
    Study.objects.select_for_update(no_key=True).get(pk=study.pk).require_unlocked()
    return None if study.imports.filter(published_at=None).exists() else study.imports.create()


def _make_missing(source: Import, plan: Plan) -> dict[str, dict[object, int]]:
    """Make the readers, rounds, models and imageless cases that the plan names; give all ids."""
    study = source.study
    named = dict.fromkeys(key.case for key in [*plan.fresh, *plan.suggestions])
    known = rows_with(study.cases.values_list("name", "pk"), "name", named)
    ids: dict[str, dict[object, int]] = {"cases": dict(known)}
    for names in batches([name for name in named if name not in ids["cases"]]):
        cases = [Case(study=study, name=name, patient_key=secrets.token_hex(16)) for name in names]
        with step(source):
            ids["cases"] |= {case.name: case.pk for case in Case.objects.bulk_create(cases)}
            source.made.setdefault("cases", []).extend(case.pk for case in cases)
            source.save(update_fields=["made"])
    rounds = {(key.purpose, key.round): new.mode for key, new in plan.fresh.items()}
    with step(source):
        before = {
            name: set(getattr(study, name).values_list("pk", flat=True))
            for name in ("members", "rounds", "model_versions")
        }
        ids["members"] = {
            name: reader_from_file(study, name).pk
            for name in sorted({key.name for key in plan.fresh})
        }
        ids["rounds"] = {key: _round(study, *key, mode).pk for key, mode in sorted(rounds.items())}
        ids["model_versions"] = {
            name: outside_model(study, name).pk
            for name in sorted({key.name for key in plan.suggestions})
        }
        source.made |= {name: sorted({*ids[name].values()} - old) for name, old in before.items()}
        source.save(update_fields=["made"])
    return ids


def _round(study: Study, purpose: str, number: int, mode: str) -> Round:
    if purpose == Round.Purpose.READING:
        return imported_round(study, number, mode)
    return study.rounds.get(purpose=purpose, number=number)


def _suggestion(
    source: Import, ids: dict[str, dict[object, int]], key: Key, new: Incoming
) -> Suggestion:
    content = new.content
    return Suggestion(
        model_version_id=ids["model_versions"][key.name],
        case_id=ids["cases"][key.case],
        marks=content["marks"],
        values=content["values"],
        seconds=new.seconds,
        source=source,
    )


def _assignments(ids: dict[str, dict[object, int]], batch: dict[Key, Incoming]) -> list[Assignment]:
    cases = {ids["cases"][key.case] for key, new in batch.items() if new.shown}
    suggestions = Suggestion.objects.filter(case__in=cases)
    shown = {
        (case, model): pk
        for pk, case, model in suggestions.values_list("pk", "case__name", "model_version__name")
    }
    now = timezone.now()
    return [
        Assignment(
            round_id=ids["rounds"][key.purpose, key.round],
            case_id=ids["cases"][key.case],
            reader_id=ids["members"][key.name],
            mode=new.mode,
            randomised=new.randomised,
            suggestion_id=shown.get((key.case, new.shown)),
            state=Assignment.State.SUBMITTED,
            finished_at=now,
        )
        for key, new in batch.items()
    ]


def _reading(source: Import, new: Incoming, **fields: object) -> Reading:
    version = source.study.protocol_version_id
    return Reading(
        **new.content, seconds=new.seconds, protocol_version_id=version, source=source, **fields
    )


def _publish_revisions(source: Import, plan: Plan) -> None:
    waiting = Reading.objects.filter(source=source, revision=_WAITING)
    turns = Assignment.objects.filter(pk__in=waiting.values("assignment"))
    Draft.objects.filter(assignment__in=turns).delete()
    for mode in {new.mode for new in plan.revisions.values()}:
        for batch in batches([pk for pk, new in plan.revisions.items() if new.mode == mode]):
            changed = Assignment.objects.filter(pk__in=batch).exclude(mode=mode)
            changed.update(mode=mode, randomised=False, suggestion=None)
    unfinished = turns.exclude(state=Assignment.State.SUBMITTED)
    unfinished.update(state=Assignment.State.SUBMITTED, finished_at=timezone.now(), return_note="")
    Reading.objects.filter(assignment__in=turns, superseded=False).update(superseded=True)
    latest = Reading.objects.filter(assignment=OuterRef("assignment")).order_by("-revision")
    waiting.update(superseded=False, revision=Subquery(latest.values(next=F("revision") + 1)[:1]))


def _discard(source: Import) -> None:
    study, made = (
        source.study,
        Import.objects.filter(pk=source.pk).values_list("made", flat=True).first() or {},
    )
    own_turns = Assignment.objects.filter(readings__source=source, readings__revision=1)
    for rows in (own_turns, source.readings.all(), source.suggestions.all()):
        while pks := list(rows.values_list("pk", flat=True)[:BATCH]):
            rows.model.objects.filter(pk__in=pks).delete()
    unused = {
        "cases": Q(assignments=None, suggestions=None, width=0),
        "members": Q(assignments=None, user=None),
        "rounds": Q(assignments=None, repeated_by=None),
        "model_versions": Q(suggestions=None),
    }
    for name, condition in unused.items():
        for batch in batches(made.get(name, [])):
            getattr(study, name).filter(condition, pk__in=batch).delete()
    Import.objects.filter(pk=source.pk).delete()
