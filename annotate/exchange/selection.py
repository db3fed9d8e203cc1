"""A study's readings, consensus or suggestions as a stream of films, in flat memory."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import groupby, repeat
from operator import itemgetter
from typing import Any, Literal

import orjson
from django.db.models import QuerySet, TextField
from django.db.models.functions import Cast

from annotate.analysis.models import Consensus
from annotate.analysis.observations import given_values
from annotate.cases.models import Case
from annotate.learning.models import Suggestion
from annotate.learning.splits import splits_by_patient
from annotate.reading.models import Reading
from annotate.rounds.models import Round
from annotate.studies.models import Study
from morphometry.agreement.derivation import Observation, Results, measure
from morphometry.formats.records import CONSENSUS, Dataset, Film, Record, Value
from morphometry.marks import Marks, Spacing
from morphometry.progress import Progress, silent

Content = Literal["readings", "consensus", "models"]
CASES_PER_QUERY = 250


def _text(column: str) -> Cast:
    """For orjson: Django's own decoding would take longer than all the rest of an export."""
    return Cast(column, TextField())


@dataclass
class Selection:
    study: Study
    cases: QuerySet[Case]
    case_name: Callable[[int, str], str] = lambda pk, name: name
    reader_names: Mapping[int, str] = field(default_factory=dict)
    progress: Progress = silent
    splits: bool = False
    _keys: list[str] = field(init=False)

    def __post_init__(self) -> None:
        self._keys = list(self.study.protocol.inputs_by_key)

    def dataset(self, content: Content, *, values: bool = False) -> Dataset:
        inputs = {entry.key: entry.kind for entry in self.study.protocol.inputs}
        return Dataset(self.study.name, inputs, lambda: self.films(content, values=values))

    def records(self, content: Content, *, values: bool = False) -> Iterator[Record]:
        return (record for film in self.films(content, values=values) for record in film.records)

    def films(self, content: Content, *, values: bool = False) -> Iterator[Film]:
        """The cases that have any of `content`; with `values`, also measurements and answers."""
        load = {
            "readings": self._readings,
            "consensus": self._consensus,
            "models": self._suggestions,
        }
        for films in self.pages():
            # Marks are parsed a film at a time and dropped, which spares the garbage collector.
            for pk, records in groupby(load[content](films, values), itemgetter(0)):
                yield replace(films[pk], records=[record for _, record in records])

    def pages(self) -> Iterator[dict[int, Film]]:
        """Films without records, by case id. No query stays open while a download is slow."""
        fields = ("pk", "name", "width", "height", "spacing_x_mm", "spacing_y_mm", "patient_key")
        cases = self.cases.order_by("pk").values_list(*fields)
        splits = splits_by_patient(self.study) if self.splits else {}
        total = 0 if self.progress is silent else cases.count()
        last = done = 0
        while rows := list(cases.filter(pk__gt=last)[:CASES_PER_QUERY]):
            self.progress(done / max(total, 1), "Exporting")
            last, done = rows[-1][0], done + len(rows)
            yield {
                pk: Film(
                    self.case_name(pk, name),
                    width,
                    height,
                    Spacing(x, y) if x and y else None,
                    splits.get(patient, ""),
                )
                for pk, name, width, height, x, y, patient in rows
            }

    def reader(self, pk: int) -> str:
        if pk not in self.reader_names:  # At the start, and when somebody joins meanwhile.
            self.reader_names = dict(self.study.members.values_list("pk", "name"))
        return self.reader_names[pk]

    def _readings(self, films: dict[int, Film], values: bool) -> Iterator[tuple[int, Record]]:
        turn = [f"assignment__{name}" for name in ("case", "reader", "round__number", "mode")]
        results = [_text(f"measurements__{name}") for name in ("values", "units", "notes")]
        rows = (
            Reading.objects.live()
            .filter(assignment__case__in=films, assignment__round__purpose=Round.Purpose.READING)
            .values_list(
                *turn, _text("marks"), "seconds", *([_text("answers"), *results] if values else [])
            )
        )
        ordered = sorted(rows, key=lambda row: (row[0], self.reader(row[1]), row[2]))
        for case, reader, number, mode, marks, seconds, *more in ordered:
            name = films[case].name
            record = Record(
                name, self.reader(reader), self._ordered(marks), number, mode, seconds=seconds
            )
            if values:
                record.answers, *measured = (orjson.loads(text or "{}") for text in more)
                record.values = self._values(*measured)
            yield case, record

    def _consensus(self, films: dict[int, Film], values: bool) -> Iterator[tuple[int, Record]]:
        return ((row.case_id, record) for _, record, row in self._references(films))

    def references(self) -> Iterator[tuple[Film, Record, Consensus]]:
        """The consensus of each case that has one, with its stored row."""
        return (entry for films in self.pages() for entry in self._references(films))

    def _references(self, films: dict[int, Film]) -> Iterator[tuple[Film, Record, Consensus]]:
        rows = Consensus.objects.filter(case__in=films)
        assisted = set(rows.filter(basis=Consensus.Basis.ASSISTED).values_list("case", flat=True))
        for row in rows.filter(preferred=True).order_by("case"):
            film = films[row.case_id]
            marks = {key: row.marks[key] for key in self._keys if key in row.marks}
            record = Record(film.name, CONSENSUS, marks, source="consensus")
            # An adjudicator who saw assisted readings has seen the suggestion through them.
            if row.basis != Consensus.Basis.BLIND and row.case_id in assisted:
                record.mode = "assisted"
            record.values = self._values(row.values, row.units, row.notes)
            yield film, record, row

    def _suggestions(self, films: dict[int, Film], values: bool) -> Iterator[tuple[int, Record]]:
        rows = (
            Suggestion.objects.published()
            .filter(case__in=films, model_version__withdrawn_at=None)
            .order_by("case", "model_version")
            .values_list("case", "model_version__name", _text("marks"), "values")
        )
        observed = [
            (case, Observation(name, "model", self._ordered(marks), given=given_values(given)))
            for case, name, marks, given in rows
        ]
        results: Iterable[Results] = repeat(Results({}, {}, {}))
        if values and observed:
            spacings = [films[case].spacing for case, _ in observed]
            results = measure(
                self.study.protocol, [seen for _, seen in observed], spacings
            ).results()
        for (case, seen), result in zip(observed, results, strict=False):
            measured = self._values(*result)
            yield (
                case,
                Record(films[case].name, seen.source, seen.marks, source="model", values=measured),
            )

    def _ordered(self, text: str) -> Marks:
        """In the protocol's order, which PostgreSQL does not keep."""
        marks: Marks = orjson.loads(text)
        if list(marks) == self._keys:
            return marks
        return {key: marks[key] for key in self._keys if key in marks}

    def _values(
        self, values: Mapping[str, Any], units: Mapping[str, str], notes: Mapping[str, str]
    ) -> dict[str, Value]:
        return {
            key: Value(values[key], units.get(key, ""), notes.get(key, ""))
            for key in self._measurements
            if key in values
        }

    @cached_property
    def _measurements(self) -> list[str]:
        return list(self.study.protocol.measurements_by_key)
