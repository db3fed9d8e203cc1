"""Making a study."""

from itertools import count

from django.db import transaction
from django.utils.text import slugify

from annotate.accounts.models import User
from annotate.protocols.models import ProtocolVersion
from annotate.rounds.models import Mode, Round
from annotate.studies import audit
from annotate.studies.models import Member, Study
from morphometry.protocols import load_protocol


@transaction.atomic
def create_study(
    *, name: str, protocol_source: str, kind: str = Study.Kind.RELIABILITY, owner: User | None
) -> Study:
    """Make a study with its first round. The owner manages it and is one of its readers."""
    load_protocol(protocol_source)
    study = Study.objects.create(
        slug=_free_slug(name),
        name=name,
        kind=kind,
        protocol_version=ProtocolVersion.objects.create(source=protocol_source),
    )
    if kind == Study.Kind.CAMPAIGN:
        Round.objects.create(study=study, number=1, mode=Mode.ASSISTED, readers_per_case=1)
    else:
        Round.objects.create(study=study, number=1, mode=Mode.BLIND)
    manager = None
    if owner:
        manager = Member.objects.create(
            study=study, user=owner, name=owner.username, is_manager=True, is_reader=True
        )
    audit.record(study, manager, "study.created")
    return study


def _free_slug(name: str) -> str:
    stem = slugify(name)[:70] or "study"
    slugs = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
    return next(slug for slug in slugs if not Study.objects.filter(slug=slug).exists())
