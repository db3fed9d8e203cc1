"""Making a study."""

from collections.abc import Mapping, Sequence
from itertools import count

from django.db import transaction
from django.utils.text import slugify

from annotate.accounts.models import User
from annotate.protocols.models import ProtocolVersion
from annotate.rounds.models import Mode, Round
from annotate.studies import audit, team
from annotate.studies.models import Member, Role, Study
from morphometry.errors import InputError
from morphometry.protocols import load_protocol

CAMPAIGN_BLIND_SHARE = 0.1
MAX_NAME_LENGTH = 200
# `studies/new/` is the page that makes one.
RESERVED_SLUGS = {"new"}


@transaction.atomic
def create_study(
    *,
    name: str,
    protocol_source: str,
    parameters: Mapping[str, float | Sequence[float]] | None = None,
    kind: str = Study.Kind.RELIABILITY,
    owner: User | None,
    owner_reads: bool = True,
) -> Study:
    """Make a study with its first round, managed by its owner.

    A command has no owner, so the site's administrators manage what it makes.
    """
    if kind not in Study.Kind.values:
        raise InputError(f"The kind of study is one of: {', '.join(Study.Kind.values)}.")
    defaults = load_protocol(protocol_source).parameters
    chosen = load_protocol(protocol_source, parameters).parameters
    study = Study.objects.create(
        slug=_free_slug(name),
        name=clean_name(name),
        kind=kind,
        parameters={entry.key: entry.value for entry in chosen if entry not in defaults},
        protocol_version=ProtocolVersion.objects.create(source=protocol_source),
    )
    first_round = Round(study=study, number=1)
    if kind == Study.Kind.CAMPAIGN:
        first_round.mode, first_round.blind_share = Mode.ASSISTED, CAMPAIGN_BLIND_SHARE
        first_round.readers_per_case = 1
    first_round.save()
    actor = None
    if owner:
        roles = [Role.MANAGER, Role.READER] if owner_reads else [Role.MANAGER]
        actor = team.add_member(study=study, user=owner, roles=roles)
    else:
        for administrator in User.objects.filter(is_superuser=True, is_active=True):
            team.add_member(study=study, user=administrator, roles=[Role.MANAGER])
    audit.record(study, actor, "study.created")
    return study


@transaction.atomic
def adopt_studies(user: User) -> None:
    """Make the site's first account the manager of the studies that commands made before it.

    In the demo they get every role, so as to try everything.
    """
    managed = Member.objects.present().filter(is_manager=True).values("study")
    for study in Study.objects.exclude(pk__in=managed):
        roles = list(Role) if study.simulated else [Role.MANAGER]
        member = team.add_member(study=study, user=user, roles=roles)
        audit.record(study, member, "study.adopted")


def clean_name(name: str) -> str:
    name = " ".join(name.split())
    if not 0 < len(name) <= MAX_NAME_LENGTH:
        raise InputError(f"A study needs a name of 1 to {MAX_NAME_LENGTH} characters.")
    return name


def _free_slug(name: str) -> str:
    stem = slugify(name)[:70] or "study"
    slugs = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
    return next(
        slug
        for slug in slugs
        if slug not in RESERVED_SLUGS and not Study.objects.filter(slug=slug).exists()
    )
