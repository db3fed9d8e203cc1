"""Taking a model to another study or site: one safetensors file with its protocol and card."""

from django.db import transaction
from pydantic import TypeAdapter, ValidationError

from annotate.cases.models import Case
from annotate.learning import versions
from annotate.learning.cards import Card
from annotate.learning.models import ModelVersion
from annotate.studies import audit
from annotate.studies.blinding import note_results_seen
from annotate.studies.models import Member, Study
from inference.storage import NOT_A_MODEL, read_description, require_protocol, with_notes
from inference.tensors import require_possible_values
from morphometry.errors import InputError

LARGEST_FILE = 500_000_000
_CARD = TypeAdapter(Card)


def export_model(*, version: ModelVersion, actor: Member) -> bytes:
    """A model gives back the consensus that it learned, so its file counts as the results."""
    if not version.can_suggest:
        raise InputError(f"{version} has no weights here, so there is nothing to export.")
    notes = {
        "protocol": version.study.protocol_version.source,
        "card": _CARD.dump_json(version.card).decode(),
    }
    audit.record(version.study, actor, "model.exported", number=version.number)
    note_results_seen(actor)
    with version.weights.open() as file:
        return with_notes(file.read(), notes)


def import_model(*, study: Study, actor: Member | None, data: bytes) -> ModelVersion:
    """Add an exported model to a study, and make it current."""
    study.require_unlocked()
    description = read_description(data)
    require_protocol(description, study.protocol)
    require_possible_values(data)
    try:
        card = _CARD.validate_json(description.notes["card"])
    except (KeyError, ValidationError) as error:
        raise InputError(NOT_A_MODEL) from error
    card |= {"labelled": 0, "verdict": "Imported. Its scores are from the study that trained it."}
    with versions.new_weights(study, data) as weights, transaction.atomic():
        films = Case.objects.filter(pixel_digest__in=card["film_digests"])
        version = versions.add_version(
            study, description.kind, weights=weights, card=card, trained_on=films
        )
        audit.record(study, actor, "model.imported", number=version.number)
        versions.make_current(version=version, actor=actor)
    return version


def pin_model(*, study: Study, actor: Member, source: ModelVersion) -> ModelVersion:
    """Copy another study's model, so that its later training does not change this study."""
    study.require_unlocked()
    data = export_model(version=source, actor=source.study.members.get(user=actor.user))
    return import_model(study=study, actor=actor, data=data)
