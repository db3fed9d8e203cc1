"""A release's own files: what they hold, and reading them back with their checksums verified.

`release.json`, `protocol.yaml` and `cases.jsonl` hold all of a study; the tables repeat it for
those who want no JSON.
"""

import hashlib
import re
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import IO, Annotated, Any, Literal

from pydantic import Field, PositiveFloat, StringConstraints

from morphometry.errors import InputError
from morphometry.formats.documents import Document, Items, load, parse
from morphometry.formats.files import File
from morphometry.formats.records import Mode
from morphometry.imaging import SpacingSource
from morphometry.imaging.sources import archive_sources

CHECKSUMS = "SHA256SUMS"
MANIFEST = "release.json"
PROTOCOL = "protocol.yaml"
CASES = "cases.jsonl"

Name = Annotated[str, StringConstraints(min_length=1, max_length=150, pattern=r"^[^\x00-\x1f]+$")]
Text = Annotated[str, StringConstraints(max_length=200, pattern=r"^[^\x00]*$")]
Count = Annotated[int, Field(ge=0, lt=2**31)]
Number = Annotated[int, Field(ge=1, lt=2**31)]
Purpose = Literal["reading", "concordance", "adjudication"]
Values = dict[str, tuple[float | Text | None, Text, str]]
"""Measurements that came without points: each one's value, unit and note."""


class ReleasedRound(Document):
    purpose: Purpose
    number: Number
    mode: Mode
    blind_share: Annotated[float, Field(ge=0, le=1)]
    inputs: Items[Name]
    readers_per_case: Number | None
    washout_days: Count


class ReleasedModel(Document):
    name: Name
    kind: Text
    current: bool


class Manifest(Document):
    format: Literal[1] = 1
    version: Number
    name: Annotated[Text, StringConstraints(min_length=1)]
    kind: Literal["reliability", "campaign", "validation"]
    simulated: bool
    description: str
    licence: str
    parameters: dict[str, Any]
    readers: Items[Name]
    rounds: Items[ReleasedRound]
    models: Items[ReleasedModel]


class ReleasedSuggestion(Document):
    model: Name
    marks: dict[str, Any]
    values: Values
    seconds: float | None


class ReleasedReading(Document):
    reader: Name
    purpose: Purpose
    round: Number
    mode: Mode
    randomised: bool
    shown: Name | None
    """The model whose suggestion went with the assignment."""
    seconds: float | None
    marks: dict[str, Any]
    answers: dict[str, Any]
    values: Values


class ReleasedCase(Document):
    """One line of `cases.jsonl`."""

    case: Name
    patient: Name
    split: Literal["train", "validation", "test"]
    split_source: Literal["declared", "drawn"]
    width: Count
    height: Count
    spacing_x_mm: PositiveFloat | None
    spacing_y_mm: PositiveFloat | None
    spacing_source: SpacingSource
    image: Text | None
    window_black: float
    window_white: float
    exclusion_reason: Text
    for_concordance: bool
    metadata: dict[Name, float | Annotated[str, StringConstraints(pattern=r"^[^\x00]*$")]]
    trained: Items[Name]
    """The models that learned from this patient."""
    readings: Items[ReleasedReading]
    suggestions: Items[ReleasedSuggestion]


def checksum_file(digests: Mapping[str, str]) -> bytes:
    """As `sha256sum --check` reads it."""
    return "".join(f"{digest}  {path}\n" for path, digest in sorted(digests.items())).encode()


class Archive:
    """A release's ZIP file, which stays open until `stack` closes."""

    def __init__(self, file: IO[bytes], name: str, stack: ExitStack) -> None:
        self.name = name
        self._sources = {source.path: source for source in archive_sources(file, "-", stack)}
        self._digests: dict[str, str] = {}
        if self.is_release:
            text = self._unpack(CHECKSUMS).text()
            self._digests = {p: d for d, p in re.findall(r"(?m)^([0-9a-f]{64})  (.+)$", text)}

    @classmethod
    def at(cls, path: Path, stack: ExitStack) -> "Archive":
        return cls(stack.enter_context(path.open("rb")), path.name, stack)

    @property
    def is_release(self) -> bool:
        return self._sources.keys() >= {MANIFEST, CHECKSUMS}

    def read(self, path: str) -> File:
        if not self.is_release:
            raise InputError(f"{self.name}: is not a Fiducial release, or is damaged or too large.")
        file = self._unpack(path)
        if hashlib.sha256(file.content).hexdigest() != self._digests.get(path):
            raise InputError(f"{file.name}: does not match its checksum, so it was changed.")
        return file

    def verify(self) -> None:
        for path in self._digests:
            self.read(path)

    def manifest(self) -> Manifest:
        file = self.read(MANIFEST)
        return parse(load(file), Manifest, file.name)

    def cases(self) -> Iterator[tuple[ReleasedCase, str]]:
        """Each case, and its place for messages."""
        file = self.read(CASES)
        for number, line in enumerate(file.content.splitlines(), 1):
            where = f"{file.name}, line {number}"
            yield parse(load(File(where, line)), ReleasedCase, where), where

    def _unpack(self, path: str) -> File:
        name = f"{self.name}, {path}"
        try:
            return File(name, self._sources[path].read())
        except KeyError:
            raise InputError(f"{name}: is missing.") from None
        except InputError as error:
            raise InputError(f"{name}: {error}.") from None
