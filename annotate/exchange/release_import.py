"""Importing a release: its cases, rounds, models and readings, into a study of their own."""

from collections.abc import Mapping
from contextlib import ExitStack
from typing import Any

import orjson
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import UploadedFile
from django.db import transaction
from django.utils import timezone

from annotate.accounts.models import User
from annotate.analysis.refresh import invalidate
from annotate.cases.adding import add_image
from annotate.cases.calibration import check_spacing, spacing_fields
from annotate.cases.models import Case
from annotate.cases.patients import label_key
from annotate.exchange import uploads
from annotate.exchange.importing import Summary, store_incoming, summarise
from annotate.exchange.incoming import Findings, Incoming, Key, checked_value
from annotate.exchange.models import Upload
from annotate.exchange.plans import batches
from annotate.jobs.queue import enqueue
from annotate.jobs.work import Work
from annotate.learning.versions import outside_model
from annotate.studies.creation import create_study
from annotate.studies.models import Member, Study
from morphometry.errors import InputError
from morphometry.formats.names import quoted
from morphometry.formats.records import Value
from morphometry.formats.release import (
    PROTOCOL,
    Archive,
    Manifest,
    ReleasedCase,
    ReleasedReading,
    ReleasedSuggestion,
)
from morphometry.imaging import read_image
from morphometry.imaging.limits import MAX_SIDE
from morphometry.marks import Spacing
from morphometry.progress import Progress, silent
from morphometry.protocols import Protocol, load_protocol, validate_answers, validate_marks

_COPIED = {"metadata", "window_black", "window_white", "exclusion_reason", "for_concordance"}


def protocol_of(archive: Archive) -> Protocol:
    return load_protocol(archive.read(PROTOCOL).text(), archive.manifest().parameters)


@transaction.atomic
def study_for(*, archive: Archive, owner: User | None, name: str = "") -> Study:
    """An empty study under the release's protocol, whose owner reads nothing."""
    manifest, source = archive.manifest(), protocol_of(archive).source
    study = create_study(
        name=name or manifest.name,
        protocol_source=source,
        kind=manifest.kind,
        owner=owner,
        owner_reads=False,
    )
    study.parameters, study.simulated = manifest.parameters, manifest.simulated
    study.save(update_fields=["parameters", "simulated"])
    return study


def check_release(
    archive: Archive, protocol: Protocol
) -> tuple[list[ReleasedCase], dict[Key, Incoming]]:
    """The cases, and apart from them what was read on them; or the first thing that is wrong."""
    archive.verify()
    manifest = archive.manifest()
    rounds = {(entry.purpose, entry.number) for entry in manifest.rounds}
    models = {model.name for model in manifest.models}
    cases: dict[str, ReleasedCase] = {}
    incoming: dict[Key, Incoming] = {}
    for case, where in archive.cases():
        try:
            if cases.setdefault(case.case, case) is not case:
                raise InputError("the case is there twice.")
            _scale(case)
            if not models >= {*case.trained, *(entry.model for entry in case.suggestions)}:
                raise InputError("it names a model that the release does not list.")
            for entry in case.suggestions:
                packed = _packed(protocol, case, entry, {})
                incoming[Key("model", entry.model, case.case)] = Incoming(
                    packed, "blind", where, entry.seconds
                )
            for reading in case.readings:
                if (reading.purpose, reading.round) not in rounds:
                    raise InputError("it names a round that the release does not list.")
                packed = _packed(protocol, case, reading, reading.answers)
                key = Key("reader", reading.reader, case.case, reading.round, reading.purpose)
                incoming[key] = Incoming(
                    packed,
                    reading.mode,
                    where,
                    reading.seconds,
                    reading.randomised,
                    reading.shown or "",
                )
        except InputError as error:
            raise InputError(f"{where}: {error}") from None
        case.readings, case.suggestions = [], []
    return list(cases.values()), incoming


def import_release(
    *, study: Study, archive: Archive, actor: Member | None, progress: Progress = silent
) -> Summary:
    """Fill a study that has no other cases. A second run finishes an interrupted one."""
    study.require_unlocked()
    progress(0, "Verifying the checksums")
    cases, incoming = check_release(archive, study.protocol)
    manifest = archive.manifest()
    if others := set(study.cases.values_list("name", flat=True)) - {case.case for case in cases}:
        raise InputError(
            f"{archive.name}: is a release, and the study has {len(others):,} cases that are not "
            "in it. Import it as a study of its own (on the command line, import_release)."
        )
    # Once a release is in, its study's calibrations and rounds are its manager's to change.
    described = study.imports.filter(published_at__isnull=False).exists()
    known = set(study.cases.values_list("name", flat=True)) if described else set()
    filled = _add_images(study, archive, cases, progress)
    _add_design(study, manifest, overwrite=not described)
    _describe(study, [case for case in cases if case.case not in known or case.case in filled])
    plan = store_incoming(study, incoming, False, actor, progress)
    notes = [] if any(case.image for case in cases) else ["The release has no images."]
    return summarise(Findings(incoming, notes=notes), plan)


def upload_release(*, file: "UploadedFile[bytes]", owner: User) -> Upload:
    """Make the study at once, and have a job fill it."""
    with ExitStack() as stack:
        study = study_for(archive=Archive(file, file.name or "", stack), owner=owner)
    upload = uploads.keep_files(study, [file])
    with transaction.atomic():
        upload.job = enqueue(
            f"{__name__}.store",
            title="Importing the release",
            study=study,
            upload_id=upload.pk,
            actor_id=study.members.get(user=owner).pk,
        )
        upload.save(update_fields=["job"])
    return upload


def store(work: Work, upload_id: int, actor_id: int) -> None:
    upload = uploads.waiting_upload(upload_id)
    [(name, stored)] = upload.files
    with default_storage.open(stored) as file, ExitStack() as stack:
        summary = import_release(
            study=work.study,
            archive=Archive(file, name, stack),
            actor=work.study.members.get(pk=actor_id),
            progress=work.progress,
        )
    uploads.finish(work, upload, str(summary), summary.notes)


def _packed(
    protocol: Protocol,
    case: ReleasedCase,
    entry: ReleasedReading | ReleasedSuggestion,
    answers: Mapping[str, Any],
) -> bytes:
    # A case that came from a release without images has marks, but no size to hold them to.
    width, height = case.width or MAX_SIDE, case.height or MAX_SIDE
    if unknown := entry.values.keys() - protocol.measurements_by_key.keys():
        raise InputError(f"The protocol has no measurement {quoted(min(unknown))}.")
    content = {
        "marks": validate_marks(protocol, entry.marks, width=width, height=height),
        "values": {
            key: checked_value(protocol.measurements_by_key[key], Value(*value))
            for key, value in entry.values.items()
        },
        "answers": validate_answers(protocol, answers),
    }
    return orjson.dumps(content)


def _scale(case: ReleasedCase) -> dict[str, Any]:
    if case.spacing_x_mm and case.spacing_y_mm and case.spacing_source != "none":
        spacing = check_spacing(Spacing(case.spacing_x_mm, case.spacing_y_mm))
        return spacing_fields(spacing, case.spacing_source)
    return spacing_fields(None, "none")


def _add_images(
    study: Study, archive: Archive, cases: list[ReleasedCase], progress: Progress
) -> set[str]:
    """Make the cases in order, which seeded statistics depend on; name those given an image."""
    filled = set()
    present = dict(study.cases.values_list("name", "width"))
    for batch in batches([case for case in cases if case.case not in present]):
        Case.objects.bulk_create(
            Case(study=study, name=case.case, patient_key=case.patient[:64]) for case in batch
        )
    for count, case in enumerate(cases):
        if case.image and not present.get(case.case):
            progress(0.2 * count / len(cases), "Adding the images")
            file = archive.read(case.image)
            try:
                image = read_image(file.content)
                if (image.width, image.height) != (case.width, case.height):
                    raise InputError("it is not of the size that its case has")
                add_image(study=study, name=case.case, image=image)
            except InputError as error:
                raise InputError(f"{file.name}: {error}.") from None
            filled.add(case.case)
    return filled


@transaction.atomic
def _add_design(study: Study, manifest: Manifest, *, overwrite: bool) -> None:
    """Its rounds are closed: the release is for looking at, until a manager opens another."""
    for entry in manifest.rounds:
        settings = entry.model_dump(exclude={"purpose", "number"}) | {"closed_at": timezone.now()}
        study.rounds.update_or_create(
            purpose=entry.purpose,
            number=entry.number,
            defaults=settings if overwrite else {},
            create_defaults=settings,
        )
    for model in manifest.models:
        outside_model(study, model.name)


def _describe(study: Study, cases: list[ReleasedCase]) -> None:
    models = {version.name: version for version in study.model_versions.all()}
    for batch in batches(cases):
        stored = {case.name: case for case in study.cases.filter(name__in=[c.case for c in batch])}
        with transaction.atomic():
            for case in batch:
                Case.objects.filter(pk=stored[case.case].pk).update(
                    patient_key=label_key(study, case.patient),
                    split=case.split,
                    **case.model_dump(include=_COPIED),
                    **_scale(case),
                )
            invalidate(study, study.cases.filter(name__in=stored))
            for name, version in models.items():
                version.trained_on.add(*(stored[c.case] for c in batch if name in c.trained))
