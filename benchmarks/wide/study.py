"""A study that is in every state in which the queue and the blinding have most to pass over.

Round 1  Everyone reads everything, blind. All have finished but `halfway`.
Round 2  Assisted, two readers a case. The most useful 90% is read, and `assisted` has just joined.
Round 3  Blind, two readers a case, balanced. 90% is read, and `balanced` has just joined.
Round 4  Repeats round 1 after a wash-out, which is over for `repeating` and not for `waiting`.

`manager` has every role and has read everything, which takes a pass over the study to tell.
`halfway` is a manager too, from whom the cases that are left must be hidden.
"""

from datetime import timedelta
from typing import Any

import numpy as np
import safetensors.numpy
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone

from annotate.accounts.models import User
from annotate.analysis.refresh import schedule_refresh
from annotate.analysis.reports import request_report
from annotate.api.tokens import create_token
from annotate.cases.adding import add_image
from annotate.cases.models import Case
from annotate.exchange import prepared, uploads
from annotate.exchange.exporting import Exporter
from annotate.exchange.incoming import Options
from annotate.jobs.queue import enqueue, finishing_jobs
from annotate.learning import schedule, versions
from annotate.learning.cards import Card, Score
from annotate.learning.models import ModelVersion
from annotate.pacs.models import Endpoint
from annotate.protocols import library, loose
from annotate.reading.example import set_example
from annotate.reading.models import Reading
from annotate.rounds.models import Assignment, Mode, Round
from annotate.rounds.planning import create_round
from annotate.rounds.queue import next_assignment
from annotate.studies import audit, invitations
from annotate.studies.creation import create_study
from annotate.studies.models import Member, Role, Study
from annotate.studies.team import add_member
from benchmarks.wide.copying import multiply
from inference.storage import Description
from morphometry.imaging import Radiograph, read_image
from morphometry.imaging.pictures import to_png
from morphometry.marks import Marks, Spacing
from morphometry.protocols import builtin_source

CASES = 100
PROTOCOL = builtin_source("tplo") + "exclusions:\n  - {key: steep, when: tpa > 30}\n"
POINTS = {
    "tarsal_centre": (250, 750),
    "eminence": (250, 150),
    "plateau_cranial": (210, 135),
    "plateau_caudal": (300, 180),
    "tuberosity": (150, 210),
}
TABLE = "case,reader,landmark,x,y\nfilm-0,Elsewhere,eminence,250,150\n"
FINISHED = ("manager", "repeating", "waiting", "first", "second", "third")
READERS = (*FINISHED, "halfway", "assisted", "balanced", "working")


def marks(seed: int = 0) -> Marks:
    noise = np.random.default_rng(seed).normal(0, 2, (len(POINTS), 2))
    placed = (np.array([*POINTS.values()]) + noise).round(2).tolist()
    return {key: {"points": [point]} for key, point in zip(POINTS, placed, strict=True)}


def film(seed: int) -> bytes:
    return to_png(np.add.outer(np.arange(800), np.arange(500) + seed).astype(np.uint8))


def build(slug: str, cases: int) -> dict[str, Any]:
    """Make the study, and give the ids that requests need, by name."""
    study = create_study(name=slug, protocol_source=PROTOCOL, owner=None)
    team = {name: _member(study, name) for name in READERS}
    elsewhere = create_study(name=f"Not {slug}", protocol_source=PROTOCOL, owner=None)
    team["outsider"] = _member(elsewhere, "outsider")
    manager = team["manager"]
    with finishing_jobs():
        films = _add_cases(study)
        model = _add_model(study, films)
        rounds = _read(study, team, films, model)
        schedule_refresh(study)
    # These are files, which are served as they are. Making them is for --long.
    with finishing_jobs():
        report = request_report(actor=manager, options={})
        prepared.request_release(member=manager, images=False)
        export = prepared.request_export(member=manager, exporter=Exporter(study, "xlsx", manager))
        table = SimpleUploadedFile("table.csv", TABLE.encode())
        upload = uploads.upload_readings(study=study, files=[table], options=Options())
    multiply(study, cases // CASES)
    trial = model.trials.create(
        case=films[0], role="test", marks=marks(), reference=marks(1), error=0.1
    )
    turn = next_assignment(reader=team["working"])
    assert turn
    reading = Reading.objects.filter(assignment__reader=team["first"], assignment__case=films[-1])
    return {
        **{name: member.pk for name, member in team.items()},
        **{f"round_{round_.number}": round_.pk for round_ in rounds},
        **_add_training(study, team),
        **_add_belongings(manager),
        "slug": slug,
        "model": model.pk,
        "case": films[-1].pk,
        "near_the_last_case": study.cases.order_by("-pk")[50].pk,
        "near_the_last_reading": Reading.objects.order_by("-pk")[50].pk,
        "reading": reading.get().pk,
        "turn": str(turn.token),
        "trial": trial.pk,
        "report": report.pk,
        "export": export.pk,
        "upload": upload.pk,
        "job": schedule.schedule_training(study, "quick").pk,
    }


def _member(study: Study, name: str) -> Member:
    user = User.objects.create_user(
        f"{study.slug}_{name}", f"{name}@example.org", is_superuser=name == "manager"
    )
    roles = list(Role) if name in ("manager", "halfway") else [Role.READER]
    return add_member(study=study, user=user, roles=roles)


def _add_case(study: Study, name: str, image: Radiograph) -> Case:
    return add_image(study=study, name=name, image=image, spacing=Spacing(0.2, 0.2))[0]


def _add_cases(study: Study) -> list[Case]:
    """They share one stored image."""
    first = _add_case(study, "film-0", read_image(film(0)))
    shared = study.cases.filter(pk=first.pk).values().get()
    for n in range(1, CASES):
        keys = dict.fromkeys(("patient_key", "pixel_digest", "file_digest"), f"{n:x<64}")
        metadata = {"age": n % 15, "sex": ["female", "male"][n % 2], "modality": "DX"}
        case = Case.objects.create(
            **{**shared, **keys, "id": None, "name": f"film-{n}", "metadata": metadata}
        )
        audit.record(study, None, "cases.included", case_ids=[case.pk])
    return list(study.cases.order_by("pk"))


def _add_model(study: Study, cases: list[Case]) -> ModelVersion:
    """Its weights are never loaded."""
    errors = dict.fromkeys(POINTS, 1.0)
    score = Score(cases=4, unit="mm", mean=1.0, median=1.0, dice=None, by_input=errors)
    card: Card = {
        "protocol": study.protocol.name,
        "labelled": 10**6,
        "films": 4,
        "patients": 4,
        "film_digests": [],
        "seed": 0,
        "seconds": 1.0,
        "verdict": "There was no model before it.",
        "scores": {"test": score},
    }
    layout = {"parts": [{"key": key, "kind": "point"} for key in POINTS]}
    about = Description(kind="quick", layout=layout).as_metadata()
    with versions.new_weights(study, safetensors.numpy.save({"": np.zeros(1)}, about)) as weights:
        model = versions.add_version(study, "quick", weights=weights, card=card)
    for n, case in enumerate(cases):
        model.suggestions.create(case=case, marks=marks(n), usefulness=CASES - n)
    versions.make_current(version=model, actor=None)
    return model


def _read(
    study: Study, team: dict[str, Member], cases: list[Case], model: ModelVersion
) -> list[Round]:
    def ids(*names: str) -> list[int]:
        return [team[name].pk for name in names]

    def read(round_: Round, name: str, some: list[Case]) -> None:
        then = timezone.now() - timedelta(days=1 if name == "waiting" else 30)
        shown = {s.case_id: s for s in model.suggestions.all() if round_.mode == Mode.ASSISTED}
        turn = {"round": round_, "reader": team[name], "mode": round_.mode, "state": "submitted"}
        turns = Assignment.objects.bulk_create(
            Assignment(
                **turn,
                case=case,
                suggestion=shown.get(case.pk),
                flag="Rotated" if name == "first" and case == some[0] else "",
                created_at=then,
                finished_at=then,
            )
            for case in some
        )
        work = {"protocol_version": study.protocol_version, "seconds": 30, "created_at": then}
        Reading.objects.bulk_create(Reading(assignment=t, marks=marks(t.pk), **work) for t in turns)

    first = study.rounds.get()
    first.reader_ids = ids(*FINISHED, "halfway", "working")
    first.save()
    for name in FINISHED:
        read(first, name, cases)
    read(first, "halfway", cases[:40])
    later = []
    for name, mode, share in (("assisted", Mode.ASSISTED, 0.1), ("balanced", Mode.BLIND, 0)):
        pair = [f"{name}_{n}" for n in (1, 2)]
        team |= {reader: _member(study, reader) for reader in pair}
        round_ = create_round(
            study=study,
            actor=None,
            mode=mode,
            blind_share=share,
            readers_per_case=2,
            reader_ids=ids(name, *pair),
        )
        for reader in pair:
            read(round_, reader, cases[:90])
        later.append(round_)
    again = ids("repeating", "waiting")
    repeat = create_round(study=study, actor=None, repeats=first, washout_days=28, reader_ids=again)
    return [first, *later, repeat]


def _add_training(study: Study, team: dict[str, Member]) -> dict[str, Any]:
    """An example film, and a concordance round that is over."""
    example, training = (_add_case(study, f"extra-{n}", read_image(film(n))) for n in (1, 2))
    with finishing_jobs():
        set_example(case=example, marks=marks(), actor=None)
    readers = [team["manager"], team["first"]]
    round_ = create_round(
        study=study,
        purpose=Round.Purpose.CONCORDANCE,
        actor=None,
        subset_size=1,
        reference=readers[0],
        reader_ids=[reader.pk for reader in readers],
        tolerance=2,
    )
    for reader in readers:
        turn = round_.assignments.create(
            reader=reader, case=training, mode=Mode.BLIND, state="submitted"
        )
        turn.readings.create(marks=marks(turn.pk), protocol_version=study.protocol_version)
    return {"example": example.pk, "concordance": round_.pk, "feedback": str(turn.token)}


def _add_belongings(manager: Member) -> dict[str, Any]:
    study, user = manager.study, manager.user
    assert user
    invitation, secret = invitations.invite(study=study, roles=[Role.READER], actor=None)
    kept, spare = (
        str(loose.keep_film(owner=user, image=read_image(film(n))).token) for n in (3, 4)
    )
    suggesting = enqueue("never.run", title="Suggesting", user=user, delay=1, film=kept)
    suggesting.state, suggesting.result = "done", {"marks": marks()}
    suggesting.save()
    # It cannot be searched and no worker runs, so nothing ever connects to it.
    pacs = Endpoint.objects.create(name=study.slug, url="dicom://PACS@pacs.invalid:104")
    pacs.studies.add(study)
    return {
        "user": study.members.get(name__endswith="third").user_id,
        "invitation": invitation.pk,
        "secret": secret,
        "saved": library.save_protocol(owner=user, source=PROTOCOL).pk,
        "loose": kept,
        "spare_loose": spare,
        "suggesting": suggesting.pk,
        "api_token": create_token(user=user, name="Spare")[0].pk,
        "pacs": pacs.pk,
    }
