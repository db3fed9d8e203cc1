"""What incoming readings would change in a study."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

import orjson

from annotate.exchange.incoming import Content, Incoming, Key, differences, merged
from annotate.learning.models import ModelVersion, Suggestion
from annotate.reading.models import Reading
from annotate.rounds.models import Assignment
from annotate.site.lookups import rows_with
from annotate.studies.models import Study
from morphometry.errors import InputError
from morphometry.formats.names import quoted
from morphometry.progress import Progress

BATCH = 250
T = TypeVar("T")


@dataclass
class Plan:
    fresh: dict[Key, Incoming] = field(default_factory=dict)
    """Readings for which there is no assignment yet."""
    revisions: dict[int, Incoming] = field(default_factory=dict)
    """Readings for assignments that exist, by their id."""
    suggestions: dict[Key, Incoming] = field(default_factory=dict)
    counts: Counter[str] = field(default_factory=Counter)
    """`readings`, `revised`, `suggestions` and `unchanged`."""
    conflicts: list[str] = field(default_factory=list)
    """How each revision that replaces something differs from what is stored."""


def make_plan(study: Study, incoming: Mapping[Key, Incoming], progress: Progress) -> Plan:
    plan = Plan()
    trained = study.model_versions.exclude(kind=ModelVersion.Kind.OUTSIDE)
    models = {key.name for key in incoming if key.source == "model"}
    if taken := trained.filter(name__in=models).first():
        raise InputError(
            f"{quoted(taken.name)} is a model of this study. Import the files as a model with "
            "another name (on the command line, --as-model)."
        )
    case_ids = dict(
        rows_with(study.cases.values_list("name", "pk"), "name", [k.case for k in incoming])
    )
    keys = sorted(incoming, key=lambda key: case_ids.get(key.case, 0))
    for count, batch in enumerate(batches(keys)):
        progress(0.2 + 0.1 * count * BATCH / len(keys), "Comparing with the study")
        cases = {case_ids[key.case] for key in batch if key.case in case_ids}
        turns = _turns(cases)
        stored = _readings(cases) | (_suggestions(cases, models) if models else {})
        for key in batch:
            _place(plan, key, incoming[key], turns.get(key), stored.get(key))
    return plan


def batches(items: Sequence[T]) -> Iterator[Sequence[T]]:
    return (items[start : start + BATCH] for start in range(0, len(items), BATCH))


def _place(
    plan: Plan, key: Key, new: Incoming, turn: int | None, stored: Mapping[str, Any] | None
) -> None:
    if stored is None:
        plan.counts["suggestions" if key.source == "model" else "readings"] += 1
        if turn:
            plan.revisions[turn] = new
        else:
            (plan.suggestions if key.source == "model" else plan.fresh)[key] = new
        return
    old: Content = {part: stored.get(part, {}) for part in ("marks", "values", "answers")}
    content = new.content
    about = f"{new.where}: {quoted(key.name)} already has case {quoted(key.case)}"
    _drop_computed(content, old, stored.get("measurements__values") or {}, about)
    differing = differences(old, content)
    if not differing and all(content[part].keys() <= old[part].keys() for part in old):
        plan.counts["unchanged"] += 1
        return
    if turn is None:
        raise InputError(f"{about}, and a suggestion never changes. Give the model another name.")
    if differing:
        plan.conflicts.append(f"{about} in round {key.round}, where {differing[0]} differs.")
    plan.counts["revised"] += 1
    # Whatever was read with a suggestion in view stays assisted.
    mode = "assisted" if "assisted" in (new.mode, stored["assignment__mode"]) else "blind"
    packed = orjson.dumps(merged(old, content))
    plan.revisions[turn] = Incoming(packed, mode, new.where, stored["seconds"] or new.seconds)


def _drop_computed(new: Content, old: Content, measured: Mapping[str, Any], about: str) -> None:
    """Values that the stored landmarks give need no storing, and cannot be overruled."""
    computed = {
        key: measured[key] for key in new["values"] if key in measured and key not in old["values"]
    }
    for key, value in computed.items():
        given = new["values"][key][0]
        if given is not None and value is None:
            continue
        if given is not None and differences({"": {key: value}}, {"": {key: given}}):
            raise InputError(f"{about}, whose landmarks give another value for {key}.")
        del new["values"][key]


def _turns(cases: set[int]) -> dict[Key, int]:
    fields = ("reader__name", "case__name", "round__number", "round__purpose")
    turns = Assignment.objects.filter(case__in=cases).values_list("pk", *fields)
    return {Key("reader", *identity): pk for pk, *identity in turns}


def _readings(cases: set[int]) -> dict[Key, Mapping[str, Any]]:
    identity = [
        f"assignment__{name}"
        for name in ("reader__name", "case__name", "round__number", "round__purpose")
    ]
    content = ("marks", "values", "answers", "seconds", "assignment__mode", "measurements__values")
    rows = Reading.objects.live().filter(assignment__case__in=cases).values(*identity, *content)
    return {Key("reader", *(row[name] for name in identity)): row for row in rows}


def _suggestions(cases: set[int], models: set[str]) -> dict[Key, Mapping[str, Any]]:
    rows = Suggestion.objects.published().filter(case__in=cases, model_version__name__in=models)
    return {
        Key("model", row["model_version__name"], row["case__name"]): row
        for row in rows.values("model_version__name", "case__name", "marks", "values")
    }
