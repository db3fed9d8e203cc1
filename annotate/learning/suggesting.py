"""The job that pre-fills cases with the current model."""

import time
from math import hypot

from django.db.models import Exists, F, OuterRef, Subquery

from annotate.cases.films import load_pixels
from annotate.cases.models import Case
from annotate.jobs.work import Work
from annotate.learning import schedule, versions
from annotate.learning.loading import model_of
from annotate.learning.loop import unsuggested
from annotate.learning.models import ModelVersion, Suggestion
from annotate.rounds.models import Assignment
from inference.examples import Prediction
from inference.ordering import case_uncertainty, order_by_usefulness
from morphometry.errors import InputError
from morphometry.marks import Marks
from morphometry.protocols import Protocol, failed_checks

BATCH = 50
"""A job ends after this many cases and asks for another, so that a training can go in between."""
DOUBTFUL = 0.015
"""An expected error of this share of the image's diagonal is flagged: about 4 mm on a skull."""
MOST_NAMED = 3
RANKED = 100
POOL = 500


def suggest(work: Work) -> None:
    study = work.study
    version = versions.current_model(study)
    if study.locked_at or not version or not version.can_suggest:
        return
    waiting = unsuggested(version).count()
    batch = _head_of_queue(version)
    for index, case in enumerate(batch):
        work.progress(index / len(batch), f"{waiting - index:,} cases to go")
        suggestion_for(case, version, work)
        if schedule.model_jobs(study).filter(handler=schedule.TRAIN).active().exists():
            break
    ranked = _rank(version)
    with work.commit():
        Suggestion.objects.bulk_update(ranked, ["usefulness"])
        schedule.schedule_learning(study)


def suggestion_for(case: Case, version: ModelVersion, work: Work) -> Suggestion:
    """The version's stored suggestion, which is made if there is none yet."""
    if stored := version.suggestions.filter(case=case).first():
        return stored
    model, began = model_of(version), time.monotonic()
    try:
        prediction = model.predict(load_pixels(case), case.spacing_mm)
    except InputError as error:
        # Stored without marks, the case is read blind and does not hold up those behind it.
        fields: dict[str, object] = {"flags": [str(error)]}
    else:
        fields = {
            "marks": prediction.marks,
            "flags": flags(prediction, case, version.study.protocol),
            "usefulness": _doubt(prediction.marks, case),
            "embedding": prediction.embedding,
            "seconds": time.monotonic() - began,
        }
    with work.commit():
        return version.suggestions.get_or_create(case=case, defaults=fields)[0]


def flags(prediction: Prediction, case: Case, protocol: Protocol) -> list[str]:
    """Why a reader should look at a suggestion with care."""
    limit = DOUBTFUL * hypot(case.width, case.height)
    doubtful = [
        protocol.inputs_by_key[key].label
        for key, mark in prediction.marks.items()
        if mark.get("uncertainty", 0) > limit
    ]
    named = ", ".join(doubtful) if len(doubtful) <= MOST_NAMED else f"{len(doubtful)} landmarks"
    failed = failed_checks(protocol, prediction.marks, case.spacing_mm)
    return [
        *([f"The model is unsure of {named}."] if doubtful else []),
        *(["This film is unlike those that the model learned from."] * (prediction.novelty > 1)),
        *(check["message"] for check in failed),
    ]


def _head_of_queue(version: ModelVersion) -> list[Case]:
    """Unread cases first, and of those the ones that an earlier version would have served next."""
    earlier = Suggestion.objects.filter(case=OuterRef("pk")).order_by("-pk")
    cases = unsuggested(version).alias(
        read=_is_read(OuterRef("pk")), usefulness=Subquery(earlier.values("usefulness")[:1])
    )
    return list(
        cases.order_by("read", F("usefulness").desc(nulls_last=True), "pixel_digest")[:BATCH]
    )


def _doubt(marks: Marks, case: Case) -> float:
    """Between 0 and 1, so that it stays below every rank that `_rank` gives."""
    return min(case_uncertainty(marks) / hypot(case.width, case.height), 0.99)


def _rank(version: ModelVersion) -> list[Suggestion]:
    """The most doubtful unread suggestions, raised in an order that also makes them varied."""
    suggestions = version.suggestions.exclude(marks={}).alias(read=_is_read(OuterRef("case")))
    pool: list[Suggestion] = list(
        suggestions.filter(read=False).select_related("case").order_by("-usefulness")[:POOL]
    )
    read = suggestions.filter(read=True).order_by("-pk").values_list("embedding", flat=True)
    doubts = [_doubt(suggestion.marks, suggestion.case) for suggestion in pool]
    embeddings = [suggestion.embedding for suggestion in pool]
    order = order_by_usefulness(doubts, embeddings, list(read[:POOL]), limit=RANKED)
    # Were the whole pool raised, no case that is suggested later could ever enter it.
    for place, index in enumerate(order):
        pool[index].usefulness = 2 - place / RANKED if place < RANKED else doubts[index]
    return pool


def _is_read(case: OuterRef) -> Exists:
    return Exists(Assignment.objects.filter(case=case, state=Assignment.State.SUBMITTED))
