"""A study in which all that somebody must not see is a canary: a string found nowhere else."""

from types import SimpleNamespace

import numpy as np
import safetensors.numpy
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone

from annotate.analysis import reports
from annotate.analysis.refresh import schedule_refresh
from annotate.api.tokens import create_token
from annotate.cases.adding import add_image
from annotate.cases.calibration import calibrate
from annotate.exchange import prepared, uploads
from annotate.exchange.exporting import Exporter
from annotate.exchange.incoming import Options
from annotate.jobs.queue import enqueue
from annotate.learning import schedule, versions
from annotate.pacs.models import Endpoint
from annotate.protocols import library, loose
from annotate.reading.example import set_example
from annotate.rounds import adjudication, planning, proposals
from annotate.rounds.queue import next_assignment
from annotate.studies import invitations
from inference.storage import Description
from morphometry.imaging import read_image
from morphometry.imaging.pictures import to_png
from morphometry.marks import Spacing
from tests.factories import (
    make_assignment,
    make_member,
    make_reading,
    make_study,
    make_user,
    points,
    run_jobs,
)

TAG = "<x-canary"
FORMULA = "=1+2"


def hostile(word):
    """Text that would run in a spreadsheet, and break out of an attribute or a script."""
    return f"{FORMULA}\"'>{TAG}>{word}"


CANARIES = {
    "study": r"studyname",
    "case id": r"\b765432\d\b",
    "case name": r"casename",
    "patient": r"patientkey",
    "file name": r"filename7",
    "metadata": r"breedname",
    "reader's name": r"readername",
    "comment": r"commenttext",
    "flag": r"flagtext",
    "marks": r"83\.45",
    "own earlier marks": r"71\.23",
    "model": r"modelname",
    "suggestion in hand": r"77\.89",
    "other suggestion": r"66\.78",
    "value": r"\b869\.[01]",
    "score": r"\b4,?321\.5",
}
GAP_PX, SPACING_MM = 13.579, 64
"""Every reading and suggestion has this gap, so that each one's value is 869.056 mm."""
PROTOCOL = f"""
name: Hand
landmarks:
  - key: wrist
    label: '{TAG}>Wrist'
  - key: thumb
measurements:
  - key: reach
    label: '{FORMULA}{TAG}>Reach'
    value: distance(wrist, thumb)
exclusions:
  - key: far
    when: reach > 500
"""
PLAIN_MARKS = points(wrist=(10, 10), thumb=(20, 20))


def marks_at(x, y):
    return points(wrist=(x, y), thumb=(x + GAP_PX, y))


def film(seed):
    return read_image(to_png(np.random.default_rng(seed).integers(0, 255, (100, 100), np.uint8)))


def build():
    """Round 1 is over. Two people now read its cases blind again, and one reads them assisted."""
    w = SimpleNamespace(study=make_study(PROTOCOL, name=hostile("studyname")))
    w.study.slug = "watched"
    w.study.save()
    _add_people(w)
    _add_cases(w)
    _read_round_one(w)
    _add_models(w)
    _train_readers(w)
    _make_results(w)
    _hand_out_cases(w)
    _add_belongings(w)
    return w


def _add_people(w):
    study = w.study
    w.members = {
        "blind": make_member(study),
        "assisted": make_member(study),
        "adjudicator": make_member(study, "adjudicator"),
        "analyst": make_member(study, "analyst"),
        "manager": make_member(study, "manager"),
        "blind manager": make_member(study, "manager", "reader"),
    }
    w.manager, w.other = w.members["manager"], make_member(study, name=hostile("readername"))
    w.users = {role: member.user for role, member in w.members.items()}
    w.users["outsider"] = make_member(make_study(PROTOCOL), "manager", "analyst").user
    w.users["administrator"] = make_user(is_superuser=True)


def _add_cases(w):
    cases = [
        add_image(study=w.study, name=hostile(f"casename{n}"), image=film(n))[0] for n in range(6)
    ]
    for number, case in enumerate(cases):
        # The last is the example, which every reader may know by its id.
        pk = 7654320 + number if case != cases[-1] else 9_000_000
        w.study.cases.filter(pk=case.pk).update(id=pk)
        case.pk = pk
        case.patient_key, case.metadata = f"patientkey{number}", {"breed": hostile("breedname")}
        case.save()
    spacing = Spacing(SPACING_MM, SPACING_MM)
    calibrate(study=w.study, cases=w.study.cases.all(), spacing=spacing, actor=None)
    *w.cases, w.training_case, w.example = w.study.cases.order_by("pk")
    w.case = w.cases[0]
    set_example(case=w.example, marks=PLAIN_MARKS, actor=None)


def _read_round_one(w):
    w.earlier = {}
    for case in w.cases:
        w.reading = make_reading(w.other, case, marks_at(61.5, 83.456), flag=hostile("flagtext"))
        w.reading.comment = hostile("commenttext")
        w.reading.save()
        for role in ("blind", "blind manager"):
            reading = make_reading(w.members[role], case, marks_at(71.234, 83.456))
            w.earlier[role, case.pk] = reading.assignment.token
    # It stays open, so that only the later round keeps its readers from their earlier work.
    w.round = w.study.rounds.get()
    w.round.reader_ids = [w.other.pk, w.members["blind"].pk, w.members["blind manager"].pk]
    w.round.save()


def _add_models(w):
    score = {"cases": 4, "unit": "mm", "mean": 4321.5, "median": 4321.5, "dice": None}
    card = {"protocol": "Hand", "labelled": 99, "films": 4, "patients": 4, "film_digests": []}
    card |= {"seed": 0, "seconds": 1.0, "verdict": "There was no model before it."}
    card["scores"] = {"test": score | {"by_input": {"wrist": 4321.5, "thumb": 4321.5}}}
    about = Description(kind="quick", layout={"parts": [{"key": "wrist", "kind": "point"}]})
    data = safetensors.numpy.save({"weight": np.zeros(1)}, metadata=about.as_metadata())
    with versions.new_weights(w.study, data) as weights:
        name = hostile("modelname")
        w.model = versions.add_version(w.study, "quick", name=name, weights=weights, card=card)
    versions.make_current(version=w.model, actor=None)
    for case in w.cases:
        in_hand = case == w.case
        marks = marks_at(62, 77.891 if in_hand else 66.789)
        w.model.suggestions.create(case=case, marks=marks, usefulness=in_hand)
    w.trial = w.model.trials.create(
        case=w.case, role="test", marks=marks, reference=w.reading.marks, error=0.1
    )


def _train_readers(w):
    reference, blind = make_member(w.study), w.members["blind"]
    w.concordance = planning.create_round(
        study=w.study,
        purpose="concordance",
        subset_size=1,
        reference=reference,
        reader_ids=[reference.pk, blind.pk],
        tolerance=2,
        actor=None,
    )
    for reader in (reference, blind):
        reading = make_reading(reader, w.training_case, PLAIN_MARKS, purpose="concordance")
    w.feedback = reading.assignment.token


def _make_results(w):
    schedule_refresh(w.study)
    w.report = reports.request_report(actor=w.manager, options={"subgroup": "breed"})
    prepared.request_release(member=w.manager, images=False)
    proposals.request_search(w.study)
    w.exports = {
        role: prepared.request_export(
            member=w.members[role], exporter=Exporter(w.study, "xlsx", w.members[role])
        )
        for role in ("manager", "analyst", "blind manager")
    }
    table = 'case,reader,landmark,x,y\nunknown,"a<x-canary>",wrist,1,1\n'
    files = [SimpleUploadedFile(f"{TAG}>filename7.csv", table.encode())]
    w.upload = uploads.upload_readings(study=w.study, files=files, options=Options())
    run_jobs()
    w.job = schedule.schedule_training(w.study, "quick")
    told = {"message": hostile("filename7"), "result": {"reach": 869.056}}
    w.study.jobs.filter(pk=w.upload.job_id).update(**told)


def _hand_out_cases(w):
    blind = [w.members[role] for role in ("blind", "blind manager")]
    planning.create_round(study=w.study, reader_ids=[m.pk for m in blind], actor=None)
    assisted = w.members["assisted"]
    planning.create_round(study=w.study, mode="assisted", reader_ids=[assisted.pk], actor=None)
    w.turns = {
        "blind": make_assignment(blind[0], w.case, round=2),
        "blind manager": make_assignment(blind[1], w.case, round=2),
        "assisted": next_assignment(reader=assisted),
        "adjudicator": adjudication.start_adjudication(
            adjudicator=w.members["adjudicator"], case=w.case
        ),
    }
    # Round 2 has come to every case, as it must before round 1's are out of reach.
    for reader in blind:
        for case in w.cases[1:]:
            make_assignment(reader, case, round=2)


def _add_belongings(w):
    """What is the manager's alone, or the site's."""
    user = w.manager.user
    w.invitation, w.secret = invitations.invite(study=w.study, roles=["reader"], actor=None)
    w.saved = library.save_protocol(owner=user, source=PROTOCOL)
    w.loose = loose.keep_film(owner=user, image=film(9))
    w.loose_job = enqueue("never.run", title="Suggesting", user=user, film=str(w.loose.token))
    w.loose_job.state, w.loose_job.finished_at = "done", timezone.now()
    w.loose_job.result = {"marks": PLAIN_MARKS}
    w.loose_job.save()
    w.api_token, _ = create_token(user=user, name=hostile("token"))
    # It cannot be searched, and no job is run from here on, so nothing ever connects to it.
    w.pacs = Endpoint.objects.create(name=hostile("pacs"), url="dicom://PACS@pacs.invalid:104")
    w.pacs.studies.add(w.study)
