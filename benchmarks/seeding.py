"""Large studies, made quickly. This runs inside a site, through `benchmarks.studies.seed`."""

import json
from pathlib import Path

from django.db import transaction
from django.test import Client

from annotate.accounts.models import User
from annotate.analysis.derive import bring_up_to_date
from annotate.analysis.models import Change
from annotate.cases import films
from annotate.cases.adding import add_image
from annotate.cases.models import Case
from annotate.reading.models import Reading
from annotate.rounds.models import Assignment
from annotate.studies.creation import create_study
from annotate.studies.models import Member, Study
from annotate.studies.team import add_member
from benchmarks.studies import marks
from morphometry.imaging import read_image
from morphometry.marks import Spacing
from morphometry.protocols import builtin_source


@transaction.atomic
def seed(
    *, kind: str, film: str, cases: int, readers: int, readers_per_case: int | None, read: bool
) -> None:
    """Make a cephalometric study, and print what its readers need to work in it."""
    study = create_study(
        name="Benchmark",
        protocol_source=builtin_source("cephalometric"),
        kind=kind,
        owner=User.objects.filter(is_superuser=True).first(),
        owner_reads=False,
    )
    study.rounds.update(readers_per_case=readers_per_case)
    if cases:
        _add_cases(study, Path(film), cases)
    members = [
        add_member(
            study=study, user=User.objects.create_user(f"reader_{study.pk}_{n}"), roles=["reader"]
        )
        for n in range(readers)
    ]
    if read:
        _read_everything(study, members[0])
    described = {
        "slug": study.slug,
        "landmarks": [entry.key for entry in study.protocol.inputs],
        "checks": [check.key for check in study.protocol.checks],
        "sessions": [_session(member) for member in members],
    }
    print(json.dumps(described))


def _add_cases(study: Study, film: Path, count: int) -> None:
    """They share one stored image."""
    first, _ = add_image(study=study, name="0", image=read_image(film), spacing=Spacing(0.1, 0.1))
    films.tile_response(first, 0, 0, 0)
    shared = Case.objects.filter(pk=first.pk).values().get()
    Case.objects.bulk_create(
        Case(
            **shared
            | {"id": None, **dict.fromkeys(("name", "patient_key", "pixel_digest"), str(n))}
        )
        for n in range(1, count)
    )


def _read_everything(study: Study, reader: Member) -> None:
    round_, landmarks = study.rounds.get(), [entry.key for entry in study.protocol.inputs]
    assignments = Assignment.objects.bulk_create(
        Assignment(round=round_, reader=reader, case=case, mode="blind", state="submitted")
        for case in study.cases.all()
    )
    Reading.objects.bulk_create(
        Reading(
            assignment=turn,
            marks=marks(landmarks, turn.pk),
            protocol_version=study.protocol_version,
        )
        for turn in assignments
    )
    Change.objects.create(study=study)
    bring_up_to_date(study)


def _session(member: Member) -> str:
    """Signing in by password would spend a second a reader on hashing it."""
    assert member.user
    client = Client()
    client.force_login(member.user)
    return str(client.cookies["sessionid"].value)
