"""A study's model versions: adding one, choosing the current one, and finding them."""

import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import Max, Q, QuerySet

from annotate.accounts.models import User
from annotate.cases.models import Case
from annotate.learning.cards import Card
from annotate.learning.models import ModelVersion
from annotate.learning.schedule import schedule_learning
from annotate.studies import audit
from annotate.studies.blinding import is_blinded
from annotate.studies.models import Member, Study
from morphometry.errors import InputError
from morphometry.protocols import Protocol


def current_model(study: Study) -> ModelVersion | None:
    return study.model_versions.filter(is_current=True).first()


def require_trainable(study: Study) -> None:
    study.require_unlocked()
    if study.kind == Study.Kind.VALIDATION:
        raise InputError(
            "A validation study never trains a model. Pin one from another study or from a file."
        )


@contextmanager
def new_weights(study: Study, data: bytes) -> Iterator[str]:
    """Store a model's file and give its name. If the block fails, the file goes again."""
    name = f"{study.folder}/models/{secrets.token_hex(8)}.safetensors"
    name = default_storage.save(name, ContentFile(data))
    try:
        yield name
    except BaseException:
        default_storage.delete(name)
        raise


@transaction.atomic
def add_version(
    study: Study,
    kind: str,
    *,
    name: str = "",
    weights: str = "",
    card: Card | None = None,
    trained_on: Iterable[Case] = (),
) -> ModelVersion:
    _lock(study)
    number = study.model_versions.aggregate(last=Max("number", default=0))["last"] + 1
    # An outside model may bear such a name: `predict` writes it into the tables that people import.
    while not name and study.model_versions.filter(name=f"{kind} v{number}").exists():
        number += 1
    version = study.model_versions.create(
        number=number, name=name or f"{kind} v{number}", kind=kind, weights=weights, card=card or {}
    )
    version.trained_on.set(trained_on)
    audit.record(study, None, "model.added", number=number, kind=kind)
    return version


@transaction.atomic
def outside_model(study: Study, name: str) -> ModelVersion:
    """The outside model of this name, which is added if it is new."""
    _lock(study)
    version = study.model_versions.filter(name=name).first()
    if version and version.kind != ModelVersion.Kind.OUTSIDE:
        raise InputError(f"“{name}” is a model that Fiducial trained. Choose another name.")
    return version or add_version(study, ModelVersion.Kind.OUTSIDE, name=name)


@transaction.atomic
def make_current(*, version: ModelVersion, actor: Member | None) -> None:
    """Promote a version, roll back to one, or pin one in a validation study."""
    study = version.study
    _lock(study)
    study.model_versions.filter(is_current=True).update(is_current=False)
    if not study.model_versions.filter(pk=version.pk, withdrawn_at=None).update(is_current=True):
        raise InputError(f"{version} was withdrawn when a film that it learned from was erased.")
    version.is_current = True
    audit.record(study, actor, "model.made_current", number=version.number)
    schedule_learning(study)


def trained_patients(version: ModelVersion) -> QuerySet[Case, str]:
    """The patient keys, in the version's study, of those whom it learned from in any study."""
    films = version.trained_on.all()
    seen = (
        Q(patient_key__in=films.values("patient_key"))
        | Q(patient_id_key__in=films.exclude(patient_id_key="").values("patient_id_key"))
        | Q(pixel_digest__in=version.card.get("film_digests", []))
    )
    return Case.objects.filter(seen, study=version.study_id).values_list("patient_key", flat=True)


def models_for(user: User, protocol: Protocol, *places: Q) -> list[ModelVersion]:
    """The current models of a user's studies that suggest this protocol's inputs.

    A study in which they still read blind is left out: its model would show them its answers.
    `places` narrow the user's memberships.
    """
    members = user.memberships.filter(*places, removed_at=None).select_related(
        "study__protocol_version"
    )
    by_study = {member.study_id: member for member in members}
    current = ModelVersion.objects.filter(study__in=by_study, is_current=True).exclude(weights="")
    return [
        version
        for version in current.select_related("study__protocol_version").order_by("-created_at")
        if _inputs(version.study.protocol) <= _inputs(protocol)
        and not is_blinded(by_study[version.study_id])
    ]


def pinnable(member: Member) -> list[ModelVersion]:
    """Other studies' models that this member could also have downloaded."""
    assert member.user
    return models_for(member.user, member.study.protocol, Q(is_manager=True), ~Q(pk=member.pk))


def _inputs(protocol: Protocol) -> set[tuple[str, str]]:
    return {(entry.key, entry.kind) for entry in protocol.inputs}


def _lock(study: Study) -> None:
    """Changes to one study's versions take turns. It may have been locked while a model trained."""
    Study.objects.select_for_update(no_key=True).get(pk=study.pk).require_unlocked()
