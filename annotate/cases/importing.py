"""Importing many files: on every core, in flat memory, and with a result for each."""

import hashlib
import os
from collections import Counter, deque
from collections.abc import Collection, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from typing import Literal, NamedTuple

from django.core.files.uploadedfile import UploadedFile
from django.db import transaction
from django.db.models import QuerySet

from annotate.cases import disk, names
from annotate.cases.adding import Prepared, prepare, store
from annotate.cases.calibration import calibrate
from annotate.cases.models import Case
from annotate.learning.schedule import schedule_learning
from annotate.site.prepared import Parameter, prepared
from annotate.studies import audit
from annotate.studies.models import Member, Study
from morphometry.errors import InputError
from morphometry.imaging import ChooseFrameError, read_image
from morphometry.imaging.limits import check_file_size
from morphometry.imaging.sources import Source, archive_sources, is_archive
from morphometry.marks import Spacing

# The decoders, zlib and NumPy all release the interpreter lock, so threads are enough.
_THREADS = min(4, os.cpu_count() or 1)

Status = Literal["added", "renamed", "alias", "present", "skipped", "refused"]


class Outcome(NamedTuple):
    """What became of one file. It names the file, so it is for managers only."""

    path: str
    status: Status
    message: str = ""
    case: Case | None = None
    frames: int = 1
    """More than one if the file was refused for want of a choice among them."""


@dataclass(frozen=True)
class Importer:
    study: Study
    actor: Member | None
    spacing: Spacing | None = None
    """Replaces the files' own scale, also for those of them that the study already has."""
    frame: int | None = None
    """Which frame to take from files that have several, counting from 1."""
    repeated: Collection[str] = ()
    """Stems that are known to recur in other parts of the same import."""

    def run(self, sources: Sequence[Source]) -> Iterator[Outcome]:
        """Import the files in order. Running it again after an interruption does only the rest."""
        self.study.require_unlocked()
        repeated = names.repeated_stems(s.path for s in sources if not s.companion)
        repeated.update(self.repeated)
        counts: Counter[str] = Counter()
        try:
            for outcome in self._outcomes(sources, repeated):
                counts[outcome.status] += 1
                if outcome.case and self.spacing and outcome.case.spacing_mm != self.spacing:
                    cases = Case.objects.filter(pk=outcome.case.pk)
                    calibrate(study=self.study, cases=cases, spacing=self.spacing, actor=self.actor)
                yield outcome
        finally:
            if added := counts["added"] + counts["renamed"]:
                with transaction.atomic():
                    audit.record(self.study, self.actor, "cases.imported", cases=added)
                    schedule_learning(self.study)

    def _outcomes(self, sources: Sequence[Source], repeated: set[str]) -> Iterator[Outcome]:
        waiting: deque[Outcome | _Decoding] = deque()
        with ThreadPoolExecutor(_THREADS) as pool:
            for source in sources:
                waiting.append(self._start(source, names.stem(source.path) in repeated, pool))
                if len(waiting) > _THREADS:
                    yield self._finish(waiting.popleft())
            yield from map(self._finish, waiting)

    def _start(
        self, source: Source, repeated: bool, pool: ThreadPoolExecutor
    ) -> "Outcome | _Decoding":
        path = names.printable(source.path)
        if source.companion:
            return Outcome(path, "skipped", "not an image, by its name")
        try:
            content = source.read()
        except InputError as error:
            return Outcome(path, "refused", str(error))
        digest = hashlib.sha256(content).hexdigest()
        candidates = names.candidates(source.path, source.origin, repeated=repeated)
        if case := already_imported(self.study, digest, candidates, self.frame):
            return Outcome(path, "present", case=case)
        return _Decoding(path, candidates, digest, pool.submit(self._prepare, content))

    def _prepare(self, content: bytes) -> Prepared:
        return prepare(read_image(content, frame=self.frame), self.spacing)

    def _finish(self, file: "Outcome | _Decoding") -> Outcome:
        if isinstance(file, Outcome):
            return file
        try:
            image = file.image.result()
        except ChooseFrameError as error:
            return Outcome(file.path, "refused", str(error), frames=error.frames)
        except InputError as error:
            return Outcome(file.path, "refused", str(error))
        disk.require_room(len(image.content))
        case, addition = store(
            study=self.study, names=file.candidates, image=image, file_digest=file.digest
        )
        if addition == "alias":
            return Outcome(
                file.path, "alias", f"the same image as {case.name}, now its alias", case
            )
        if addition == "added" and case.name != names.stem(file.path):
            return Outcome(file.path, "renamed", f"its name recurs, so it is {case.name}", case)
        return Outcome(file.path, addition, case=case)


class _Decoding(NamedTuple):
    path: str
    candidates: list[str]
    digest: str
    image: Future[Prepared]


def already_imported(
    study: Study, file_digest: str, candidates: Collection[str], frame: int | None = None
) -> Case | None:
    """The case that this very file became, known by the file's SHA-256 without decoding it."""
    for case in _from_file(study.pk, file_digest):
        if case.name in candidates and frame in (None, case.metadata.get("frame", frame)):
            return case
    return None


@prepared
def _from_file(study: Parameter, digest: Parameter) -> QuerySet[Case]:
    return Case.objects.readable().filter(study=study, file_digest=digest)


def uploaded_sources(
    files: Iterable[tuple[str, "UploadedFile[bytes]"]], archives: ExitStack, origin: str = ""
) -> list[Source]:
    """What an importer needs of uploads, each given with its relative path. ZIPs are opened."""
    sources = []
    for path, file in files:
        if is_archive(path):
            sources += archive_sources(file.open(), path, archives)
        else:
            sources.append(Source(path, file.size or 0, partial(read_upload, file), origin=origin))
    return sources


def read_upload(file: "UploadedFile[bytes]") -> bytes:
    check_file_size(file.size or 0)
    return bytes(file.open().read())
