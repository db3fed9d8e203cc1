"""Changing a study's protocol or parameters. Readings stay; what follows from them is redone."""

from collections.abc import Iterator
from contextlib import suppress

from django.db import transaction
from django.db.models import ProtectedError

from annotate.analysis.refresh import invalidate
from annotate.protocols.models import ProtocolVersion
from annotate.reading.models import Reading
from annotate.studies import audit
from annotate.studies.models import Member, Study
from morphometry.errors import InputError
from morphometry.protocols import Protocol, load_protocol
from morphometry.protocols.loading import ParameterValues


def history(study: Study) -> Iterator[ProtocolVersion]:
    """A study's versions, newest first."""
    version: ProtocolVersion | None = study.protocol_version
    while version:
        yield version
        version = version.previous


def is_in_use(study: Study) -> bool:
    """Whether stored marks, a reader's or a model's, rely on the study's landmarks."""
    return any(v.readings.exists() for v in history(study)) or study.model_versions.exists()


@transaction.atomic
def change_protocol(
    *, study: Study, source: str, actor: Member | None, based_on: int | None = None
) -> ProtocolVersion:
    """Give a study a new protocol, and recompute its measurements from the stored marks.

    The text takes the place of a version that has no readings, and otherwise follows it.
    `based_on` is the id of the version that was edited: if that is no longer current, nothing is
    changed.
    """
    _hold(study)
    old, new = study.protocol_version, load_protocol(source)
    if source == old.source:
        return old
    if based_on not in (None, old.pk):
        raise InputError(
            "Someone else has changed the protocol meanwhile."
            " Download yours, and open the editor again."
        )
    check_compatible(study, new)
    # Always a new row: a reading room that is open knows its protocol by the row's id.
    version = ProtocolVersion.objects.create(source=source, number=old.number + 1, previous=old)
    study.parameters = _still_valid(study.parameters, old.parsed, new)
    study.protocol_version = version
    study.save(update_fields=["protocol_version", "parameters"])
    with suppress(ProtectedError):
        old.delete()
        version.number, version.previous = old.number, old.previous
        version.save()
    for round_ in study.rounds.all():
        round_.inputs = [key for key in round_.inputs if key in new.inputs_by_key]
        round_.save(update_fields=["inputs"])
    invalidate(study, study.cases.all())
    audit.record(study, actor, "protocol.changed", version=version.number)
    return version


@transaction.atomic
def set_parameters(*, study: Study, values: ParameterValues, actor: Member | None) -> None:
    """Set a study's parameters; those left out go back to the protocol's own."""
    _hold(study)
    defaults = study.protocol_version.parsed.parameters
    chosen = load_protocol(study.protocol_version.source, values).parameters
    if chosen == study.protocol.parameters:
        return
    study.parameters = {
        p.key: p.model_dump(mode="json")["value"] for p in chosen if p not in defaults
    }
    study.save(update_fields=["parameters"])
    invalidate(study, study.cases.all())
    audit.record(study, actor, "protocol.parameters_set", values=study.parameters)


def check_compatible(study: Study, new: Protocol) -> None:
    """Raise `InputError` if a protocol would take the meaning from what the study has stored."""
    if not is_in_use(study):
        return
    old = study.protocol
    for entry in old.inputs:
        kept = new.inputs_by_key.get(entry.key)
        if not kept or kept.kind != entry.kind:
            raise InputError(
                f"The study has marks already, so the {entry.kind} “{entry.label}” ({entry.key})"
                " must stay."
            )
    questions = {question.key: question for question in new.questions}
    for question in old.questions:
        now = questions.get(question.key)
        if (
            not now
            or (now.kind, now.unit) != (question.kind, question.unit)
            or {*question.choices} - {*now.choices}
        ):
            raise InputError(
                f"The study has readings, so “{question.label}” must stay, with its unit and"
                " all its choices."
            )
    changed = [
        entry.label
        for entry in old.measurements
        if not (same := new.measurements_by_key.get(entry.key))
        or (same.kind, same.unit) != (entry.kind, entry.unit)
    ]
    readings = Reading.objects.filter(assignment__round__study=study)
    if changed and readings.exclude(values={}).exists():
        raise InputError(
            f"The study has values that were imported without points, so “{changed[0]}” must"
            " stay, in its unit."
        )


def _hold(study: Study) -> None:
    study.refresh_from_db(from_queryset=Study.objects.select_for_update(no_key=True))
    study.require_unlocked()


def _still_valid(values: ParameterValues, old: Protocol, new: Protocol) -> ParameterValues:
    """The study's values for the parameters that a new version leaves as they were."""
    before = {(p.key, p.value, p.unit) for p in old.parameters}
    return {
        p.key: values[p.key]
        for p in new.parameters
        if p.key in values and (p.key, p.value, p.unit) in before
    }
