"""Reading files against a study: what they hold, in the study's names, checked but not stored."""

import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

import orjson

from annotate.exchange.matching import SKIP, study_names
from annotate.rounds.models import Round
from annotate.site.lookups import rows_with
from annotate.studies.models import Study
from morphometry.errors import InputError
from morphometry.formats.files import File
from morphometry.formats.labels import read_all
from morphometry.formats.names import fold, quoted
from morphometry.formats.records import Context, Film, Record, Source, Value
from morphometry.marks import Marks, Spacing
from morphometry.progress import Progress
from morphometry.protocols import Measurement, validate_answers, validate_marks

MAX_ROUND = 100
MAX_READERS = 1000
MAX_NAME_LENGTH = 150
SAME_WITHIN = 1e-3
"""Closer numbers are the same: a format that converts coordinates may lose their last digits."""
_UNITS = {"°": "deg", "degree": "deg", "degrees": "deg", "mm2": "mm²", "px2": "px²", "pixels": "px"}

Content = dict[str, dict[str, Any]]
"""`marks`, `values` and `answers`, as they are stored."""


@dataclass(frozen=True)
class Options:
    reader: str = ""
    """Names or renames the files' one reader."""
    as_model: str = ""
    """Names the files' one model; where they have none, makes their one reader a model."""
    matches: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    """By kind of name, the study's name for one in the files; empty to leave it out."""
    skip_unknown: bool = False
    replace: bool = False
    """Whether readings that differ from stored ones become their next revision."""


class Key(NamedTuple):
    """Whose reading, or which model's suggestion."""

    source: Source
    name: str
    case: str
    round: int = 1
    purpose: str = Round.Purpose.READING


@dataclass(slots=True)
class Incoming:
    packed: bytes
    """Its `Content` as JSON, which takes an eighth of the memory."""
    mode: str
    where: str
    seconds: float | None = None
    randomised: bool = False
    shown: str = ""
    """The model whose suggestion the reader had."""

    @property
    def content(self) -> Content:
        content: Content = orjson.loads(self.packed)
        return content


class Unknown(NamedTuple):
    kind: str
    name: str
    where: str
    closest: str


@dataclass
class Findings:
    incoming: dict[Key, Incoming] = field(default_factory=dict)
    unknown: list[Unknown] = field(default_factory=list)
    readers: dict[str, str | None] = field(default_factory=dict)
    """Each reader in the files, with the member that they are; None for a new one."""
    notes: list[str] = field(default_factory=list)


def read_files(
    study: Study, files: Iterable[tuple[File, bool]], options: Options, progress: Progress
) -> Findings:
    """Raises `InputError` for anything wrong but unknown names, which it lists."""
    reader = _Reader(study, options)
    for count, record in enumerate(read_all(files, reader.context)):
        if not count % 500:
            progress(0.1, f"Checking reading {count + 1:,}")
        reader.add(record)
    return reader.finish()


def read_records(study: Study, records: Iterable[Record], options: Options) -> Findings:
    """As `read_files`, for readings that come in no file and give their cases' own names."""
    records = list(records)
    reader = _Reader(study, options, only=[record.case for record in records])
    for record in records:
        reader.add(record)
    return reader.finish()


def differences(old: Content, new: Content) -> list[str]:
    """The keys that both have, with different content."""
    return [
        key
        for part, entries in new.items()
        for key, entry in entries.items()
        if key in old[part] and not _same(old[part][key], entry)
    ]


def merged(old: Content, new: Content) -> Content:
    return {part: old[part] | new[part] for part in new}


def _same(old: Any, new: Any) -> bool:
    if old == new:
        return True
    if isinstance(old, dict) and isinstance(new, dict):
        return all(_same(old.get(name), new.get(name)) for name in ("points", "radius"))
    if isinstance(old, list) and isinstance(new, list):
        return len(old) == len(new) and all(map(_same, old, new))
    numbers = isinstance(old, int | float) and isinstance(new, int | float)
    return numbers and abs(old - new) <= SAME_WITHIN


class _Reader:
    def __init__(self, study: Study, options: Options, only: Collection[str] | None = None) -> None:
        """`only` has the cases' own names, where nothing needs matching."""
        self.options, self.protocol = options, study.protocol
        fields = ("pk", "name", "width", "height", "spacing_x_mm", "spacing_y_mm")
        every = study.cases.values_list(*fields)
        cases = list(every if only is None else rows_with(every, "name", only))
        self.names = study_names(study, options.matches, {pk: name for pk, name, *_ in cases})
        self.films = {
            name: Film(name, width, height, Spacing(x, y) if x and y else None)
            for _, name, width, height, x, y in cases
        }
        # With films in the study, a name that matches none of them is more likely a slip.
        self.makes_cases = not any(film.width for film in self.films.values())
        named_classes = {
            m.key for m in self.protocol.measurements if m.classes and isinstance(m.classes[0], str)
        }
        self.context = Context(
            inputs={entry.key: entry.kind for entry in self.protocol.inputs},
            film=lambda name: self.films.get(self.names["case"].find(name) or ""),
            key=lambda name: self.names["landmark"].find(name) or None,
            # What is unknown is read as text, so that it can be listed and matched.
            is_class=lambda name: (
                (self.names["measurement"].find(name) or None) in {None, *named_classes}
            ),
        )
        self.found: dict[Key, Incoming] = {}
        self.authors: dict[tuple[Source, str], str] = {}
        self.new_readers: dict[str, str] = {}
        self.unknown: dict[tuple[str, str], str] = {}
        self.left_out: Counter[str] = Counter()

    def add(self, record: Record) -> None:
        self.authors.setdefault((record.source, record.reader), record.place())
        if len(self.authors) > MAX_READERS:
            raise record.error(f"the files name more than {MAX_READERS:,} readers.")
        if record.round > MAX_ROUND:
            raise record.error(f"round is {record.round}, but rounds go up to {MAX_ROUND}.")
        marks = self._renamed(record, "landmark", record.marks)
        values = self._renamed(record, "measurement", record.values)
        if self.makes_cases and not record.marks and self.names["case"].find(record.case) is None:
            if len(case := record.case) > 240 or not case.isprintable():
                raise record.error(f"{quoted(case)} is too long or odd to be a case's name.")
        elif not (case := self._find(record, "case", record.case) or ""):
            return
        if not (marks or values or record.answers):
            self.context.skipped["readings with nothing in them"] += not (
                record.marks or record.values
            )
            return
        content: Content = {
            "marks": self._marks(record, marks, self.films[case]) if marks else {},
            "values": {key: self._value(record, key, name) for key, name in values.items()},
            "answers": self._answers(record) if record.answers else {},
        }
        seconds = record.seconds if record.seconds and 0 < record.seconds < 1e9 else None
        incoming = Incoming(orjson.dumps(content), record.mode, record.place(), seconds)
        _put(self.found, Key(record.source, record.reader, case, record.round), incoming)

    def finish(self) -> Findings:
        findings = Findings(notes=sorted(self.context.notes))
        authors = self._authors(findings)
        for key, incoming in self.found.items():
            if author := authors.get(key[:2]):
                number = key.round if author[0] == "reader" else 1
                _put(findings.incoming, Key(*author, key.case, number), incoming)
        findings.notes += [
            f"Left out: {what} ({count:,})."
            for what, count in self.context.skipped.items()
            if count
        ]
        findings.notes += [
            f"Left out, as asked: {kind}s ({n:,})." for kind, n in self.left_out.items()
        ]
        findings.unknown = [
            Unknown(kind, name, where, self.names[kind].closest(name) if count < 50 else "")
            for count, ((kind, name), where) in enumerate(self.unknown.items())
        ]
        if not findings.incoming and not findings.unknown:
            raise InputError(" ".join(["There are no readings to import.", *findings.notes]))
        return findings

    def _find(self, record: Record, kind: str, name: str) -> str | None:
        found = self.names[kind].find(name)
        if found == SKIP or (found is None and self.options.skip_unknown):
            self.left_out[kind if kind != "case" else "reading"] += 1
        elif found is None and (kind, name) not in self.unknown:
            self.unknown[kind, name] = record.place(name)
        return found

    def _renamed(self, record: Record, kind: str, names: Iterable[str]) -> dict[str, str]:
        """The file's names, by the protocol's keys."""
        renamed: dict[str, str] = {}
        for name in names:
            if (key := self._find(record, kind, name)) and renamed.setdefault(key, name) != name:
                both = f"{quoted(renamed[key])} and {quoted(name)}"
                raise record.error(f"{both} are the same {kind}, {key}.", name)
        return renamed

    def _marks(self, record: Record, names: Mapping[str, str], film: Film) -> Marks:
        if not film.width:
            raise record.error(f"case {quoted(film.name)} has no image. Import its image first.")
        if record.size and record.size != (film.width, film.height):
            raise record.error(
                f"the labelled image was {record.size[0]}×{record.size[1]} pixels, but case "
                f"{quoted(film.name)} is {film.width}×{film.height}."
            )
        check = partial(validate_marks, self.protocol, width=film.width, height=film.height)
        with suppress(InputError):
            return check({key: record.marks[name] for key, name in names.items()})
        # One at a time is slower, but tells which row is wrong.
        marks: Marks = {}
        for key, name in names.items():
            try:
                marks |= check({key: record.marks[name]})
            except InputError as error:
                about = f"{quoted(name)} on case {quoted(film.name)}"
                raise record.error(f"{about}. {error}", name) from None
        return marks

    def _value(self, record: Record, key: str, name: str) -> list[float | str | None]:
        try:
            return checked_value(self.protocol.measurements_by_key[key], record.values[name])
        except InputError as error:
            raise record.error(str(error), name) from None

    def _answers(self, record: Record) -> dict[str, Any]:
        try:
            return validate_answers(self.protocol, record.answers)
        except InputError as error:
            raise record.error(str(error)) from None

    def _authors(self, findings: Findings) -> dict[tuple[str, ...], tuple[Source, str]]:
        """What each reader and model in the files is stored as. Those that are not are absent."""
        options = self.options
        sources = {source for source, _ in self.authors}
        as_model = options.as_model and next(
            (source for source in ("model", "reader", "consensus") if source in sources), ""
        )
        for source, given in ((as_model, options.as_model), ("reader", options.reader)):
            names = [quoted(name) for s, name in self.authors if s == source and name]
            if given and len(names) > 1:
                raise InputError(
                    f"One name, {quoted(given)}, was given for several in the files: "
                    f"{', '.join(names[:5])}. Import each on its own, or give no name."
                )
        authors: dict[tuple[str, ...], tuple[Source, str]] = {}
        for (source, name), where in self.authors.items():
            if source == as_model:
                authors[source, name] = "model", _checked(options.as_model, where, "model")
            elif source == "model":
                authors[source, name] = "model", _checked(name, where, "model")
            elif source == "consensus":
                findings.notes.append(
                    "The consensus was left out, since it is computed from readings. "
                    "To compare readers with it, import it as a model."
                )
            elif member := self._member(options.reader or name, where, findings):
                authors[source, name] = "reader", member
        return authors

    def _member(self, name: str, where: str, findings: Findings) -> str:
        readers = self.names["reader"]
        findings.readers[name] = found = readers.find(name)
        if found is not None:
            return found
        name = _checked(readers.chosen.get(name, name), where, "reader")
        return self.new_readers.setdefault(fold(name) or name, name)


def _checked(name: str, where: str, noun: str) -> str:
    if not (name := " ".join(unicodedata.normalize("NFC", name).split())):
        option = "--reader" if noun == "reader" else "--as-model"
        raise InputError(
            f"{where}: does not name its {noun}. Give a name (on the command line, {option})."
        )
    if len(name) > MAX_NAME_LENGTH or "\0" in name or fold(name) == "consensus":
        raise InputError(f"{where}: {quoted(name)} cannot be a {noun}'s name.")
    return name


def _put(found: dict[Key, Incoming], key: Key, incoming: Incoming) -> None:
    """Several files may each hold a part of one reading."""
    earlier = found.setdefault(key, incoming)
    if earlier is incoming:
        return
    old, new = earlier.content, incoming.content
    if differing := differences(old, new) or (
        ["its mode"] if earlier.mode != incoming.mode else []
    ):
        raise InputError(
            f"{incoming.where}: the same {key.source} has case {quoted(key.case)} in "
            f"{earlier.where} too, where {differing[0]} differs. A repeat needs a round of its own."
        )
    earlier.packed = orjson.dumps(merged(old, new))


def checked_value(measurement: Measurement, given: Value) -> list[float | str | None]:
    """A value as it is stored: in the protocol's unit or in pixels, and on its scale of classes."""
    value, unit, note = given
    units = {u.lower(): u for u in (measurement.unit, measurement.unit_for(calibrated=False))}
    unit = _UNITS.get(unit.lower(), unit) or measurement.unit
    if unit.lower() not in units:
        wanted = measurement.unit or "no unit"
        raise InputError(f"{measurement.key} is in {quoted(unit)}, but the protocol has {wanted}.")
    about = f"{measurement.key} is {quoted(str(value))}, which is not"
    if value is not None and measurement.classes:
        classes = {c.casefold() if isinstance(c, str) else c: c for c in measurement.classes}
        value = classes.get(value.casefold() if isinstance(value, str) else value)
        if value is None:
            listed = ", ".join(measurement.format(c, "") for c in measurement.classes)
            raise InputError(f"{about} one of: {listed}.")
    elif isinstance(value, str) or not abs(value or 0) < 1e100:
        raise InputError(f"{about} a usable number.")
    return [value, units[unit.lower()], note[:500].replace("\0", "") if value is None else ""]
