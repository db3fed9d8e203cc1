"""Freezing a study as a versioned archive. The same data give the same bytes."""

import hashlib
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import orjson
from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import Max
from django.template.loader import render_to_string

from annotate.analysis.derive import bring_up_to_date
from annotate.analysis.models import Change
from annotate.cases.films import load_pixels
from annotate.cases.models import Case
from annotate.exchange.models import Release
from annotate.exchange.prepared import saved
from annotate.exchange.release_content import TABLES, Content
from annotate.jobs.work import Work
from annotate.site.backup.tables import snapshot
from annotate.studies import audit
from annotate.studies.models import Member, Study
from morphometry.errors import InputError
from morphometry.formats import croissant, release
from morphometry.formats.archives import write_file, zip_chunks
from morphometry.formats.records import Entry
from morphometry.formats.spreadsheets import CHUNK_CHARACTERS
from morphometry.imaging.pictures import to_png
from morphometry.progress import Progress, silent

_ATTEMPTS = 20
_INDENTED = orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE


def make_release(
    *,
    study: Study,
    images: bool,
    description: str = "",
    licence: str = "",
    actor: Member | None,
    progress: Progress = silent,
) -> Release:
    """The study's next release, or an earlier one if that holds exactly the same."""
    last = study.releases.aggregate(last=Max("version", default=0))["last"]
    with TemporaryDirectory() as temporary:
        folder, digests = Path(temporary), dict[str, str]()
        content, manifest = _freeze(
            study, images, last + 1, description, licence, folder, digests, progress
        )
        state = [digests, manifest.model_dump(exclude={"version"}), list(content.films.items())]
        fingerprint = hashlib.sha256(orjson.dumps(state)).hexdigest()
        if same := study.releases.filter(fingerprint=fingerprint, withdrawn_at=None).first():
            return same
        made = Release(
            study=study,
            version=manifest.version,
            images=images,
            description=description,
            licence=licence,
            counts=_counts(content),
            last_case_id=max(content.case_names),
            fingerprint=fingerprint,
        )
        whole: dict[str, str] = {}
        archive = zip_chunks(_entries(content, manifest, folder, digests, progress))
        with saved(study, "releases", _hashed(Entry("", archive), whole).chunks) as name:
            made.file, made.size, made.sha256 = name, default_storage.size(name), whole[""]
            _publish(made, content, actor)
    return made


def make(work: Work, actor_id: int, images: bool, description: str, licence: str) -> dict[str, int]:
    """The job behind `prepared.request_release`."""
    made = make_release(
        study=work.study,
        images=images,
        description=description,
        licence=licence,
        actor=work.study.members.get(pk=actor_id),
        progress=work.progress,
    )
    return {"version": made.version}


def _freeze(
    study: Study,
    images: bool,
    version: int,
    description: str,
    licence: str,
    folder: Path,
    digests: dict[str, str],
    progress: Progress,
) -> tuple[Content, release.Manifest]:
    """Write the data's files as they were at one instant, while readers go on reading."""
    for _ in range(_ATTEMPTS):
        bring_up_to_date(study, progress)
        progress(0.1, "Writing the tables and the statistics")
        with snapshot():
            if Change.objects.filter(study=study).exists():
                continue
            content = Content(Study.objects.get(pk=study.pk), images=images)
            if not content.reader_names:
                raise InputError("The study has no readings yet, so there is nothing to release.")
            for entry in content.entries():
                write_file(folder / entry.path, _hashed(entry, digests).chunks)
            return content, content.manifest(
                version=version, description=description, licence=licence
            )
    raise InputError("Readings arrive too quickly to freeze the study. Lock it, and try again.")


def _entries(
    content: Content,
    manifest: release.Manifest,
    folder: Path,
    digests: dict[str, str],
    progress: Progress,
) -> Iterator[Entry]:
    context = {
        "release": manifest,
        "protocol": content.study.protocol,
        "counts": _counts(content),
        "tally": dict(content.tally),
        "scales": [
            (label, content.tally[key])
            for key, label in Case.SpacingSource.choices
            if content.tally[key]
        ],
    }
    summary = " ".join(render_to_string("exchange/summary.md", context).split())
    datasheet = render_to_string("exchange/datasheet.md", context | {"summary": summary})
    tables = list(digests)
    described = {
        "README.md": datasheet.encode(),
        release.MANIFEST: orjson.dumps(manifest.model_dump(), option=_INDENTED),
        "croissant.json": croissant.describe(
            manifest, summary, TABLES, digests, images=bool(content.films)
        ),
    }
    for path, text in described.items():
        yield _hashed(Entry(path, [text]), digests)
    for path in tables:
        with (folder / path).open("rb") as file:
            yield Entry(path, iter(partial(file.read, CHUNK_CHARACTERS), b""))
    for count, pk in enumerate(content.films):
        progress(0.3 + 0.7 * count / len(content.films), "Adding the images")
        if not (case := Case.objects.filter(pk=pk).first()):
            raise _changed()
        yield _hashed(Entry(content.image_path(pk), [to_png(load_pixels(case))]), digests)
    yield Entry(release.CHECKSUMS, [release.checksum_file(digests)])


def _hashed(entry: Entry, digests: dict[str, str]) -> Entry:
    """The same entry, whose SHA-256 is in `digests` once it has been written."""

    def chunks() -> Iterable[bytes]:
        digest = hashlib.sha256()
        for chunk in entry.chunks:
            digest.update(chunk)
            yield chunk
        digests[entry.path] = digest.hexdigest()

    return Entry(entry.path, chunks())


def _counts(content: Content) -> dict[str, int]:
    return {
        "cases": len(content.case_names),
        "patients": len(content.patient_names),
        "readers": len(content.reader_names),
        "readings": content.tally["blind"] + content.tally["assisted"],
        "images": len(content.films),
    }


@transaction.atomic
def _publish(made: Release, content: Content, actor: Member | None) -> None:
    study = Study.objects.select_for_update(no_key=True).get(pk=made.study_id)
    now = dict(study.cases.values_list("pk", "revision"))
    erased = not now.keys() >= content.case_names.keys()
    if (
        erased
        or not content.films.items() <= now.items()
        or study.releases.filter(version=made.version).exists()
    ):
        raise _changed()
    made.save()
    audit.record(study, actor, "release.made", version=made.version, images=made.images)


def _changed() -> InputError:
    return InputError(
        "A case was erased or blacked out, or another release was made, meanwhile. Try again."
    )
