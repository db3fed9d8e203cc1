"""What a release says about a study, under pseudonyms. Use it inside one snapshot."""

import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any

import orjson
from django.db.models import Q

from annotate.analysis.loading import patients_seen_by, release_statistics
from annotate.cases.models import Case
from annotate.cases.patients import key_of
from annotate.exchange import exporting
from annotate.exchange.plans import batches
from annotate.exchange.selection import Selection
from annotate.learning.models import ModelVersion, Suggestion, Trial
from annotate.learning.splits import splits_by_patient
from annotate.reading.models import Reading
from annotate.rounds.models import Assignment
from annotate.studies.models import Study
from morphometry.formats import release, rows
from morphometry.formats.records import Entry, Record
from morphometry.formats.spreadsheets import csv_chunks
from morphometry.imaging.ages import with_ages_capped

CASE_COLUMNS = (
    *("case", "patient", "split", "split_source", "image", "width", "height"),
    *("spacing_x_mm", "spacing_y_mm", "spacing_source", "window_black", "window_white"),
    *("exclusion_reason", "for_concordance"),
)
TABLES = {
    "cases.csv": CASE_COLUMNS,
    "landmarks.csv": rows.LANDMARK_COLUMNS,
    "measurements.csv": rows.MEASUREMENT_COLUMNS,
    "consensus.csv": exporting.CONSENSUS_COLUMNS,
    "consensus_measurements.csv": rows.MEASUREMENT_COLUMNS,
    "answers.csv": exporting.ANSWER_COLUMNS,
}
# A case table can have any column, so only those that describe a cohort are let out.
_METADATA = re.compile(
    r"(age|sex|side|species|breed|weight)([ _(]+(years?|y|months?|kg|lbs?)\)?)?"
    r"|modality|body_part|view|manufacturer",
    re.IGNORECASE,
)
_PSEUDONYM = re.compile("case-[0-9a-f]{12}")


class Content:
    def __init__(self, study: Study, *, images: bool) -> None:
        self.study = study
        cases = list(
            study.cases.order_by("pk").values_list("pk", "name", "pixel_digest", "patient_key")
        )
        self.case_names = {pk: _pseudonym(study, name, digest) for pk, name, digest, _ in cases}
        # A patient is named after their first case, which later cases do not change.
        self.patient_names = {
            patient: self.case_names[pk].replace("case", "patient")
            for pk, *_, patient in cases[::-1]
        }
        readings = Reading.objects.live().filter(assignment__round__study=study)
        members = sorted(set(readings.values_list("assignment__reader", flat=True).distinct()))
        digits = max(2, len(str(len(members))))
        self.reader_names = {pk: f"reader-{n:0{digits}}" for n, pk in enumerate(members, 1)}
        shown = (
            study.cases.included().readable().filter(burned_in=False)
            if images
            else Case.objects.none()
        )
        self.films = dict(shown.order_by("pk").values_list("pk", "revision"))
        """The revision of each image that goes in, by case id."""
        used = Q(is_current=True) | Q(kind=ModelVersion.Kind.OUTSIDE)
        used |= Q(pk__in=readings.values("assignment__suggestion__model_version"))
        versions = study.model_versions.filter(used, withdrawn_at=None).order_by("number")
        self.models = dict(versions.values_list("pk", "name"))
        self.tally: Counter[str] = Counter()
        """Counts for the datasheet, complete once `entries` have been written."""

    def image_path(self, case_id: int) -> str:
        return f"images/{self.case_names[case_id]}.png"

    def manifest(self, *, version: int, description: str, licence: str) -> release.Manifest:
        study = self.study
        rounds = study.rounds.order_by("purpose", "number").values(
            *release.ReleasedRound.model_fields
        )
        models = study.model_versions.filter(pk__in=self.models).order_by("number")
        return release.Manifest.model_validate(
            {
                "version": version,
                "name": study.name,
                "kind": study.kind,
                "simulated": study.simulated,
                "description": description,
                "licence": licence,
                "parameters": dict(sorted(study.parameters.items())),
                "readers": list(self.reader_names.values()),
                "rounds": list(rounds),
                "models": [
                    {"name": m.name, "kind": m.kind, "current": m.is_current} for m in models
                ],
            }
        )

    def entries(self) -> Iterator[Entry]:
        study = self.study
        selection = Selection(
            study, study.cases.included(), lambda pk, name: self.case_names[pk], self.reader_names
        )
        yield Entry(release.PROTOCOL, [study.protocol_version.source.encode()])
        lines = orjson.OPT_SORT_KEYS | orjson.OPT_APPEND_NEWLINE
        yield Entry(
            release.CASES, (orjson.dumps(case, option=lines) for case in self._whole_cases())
        )
        extra = sorted(self._metadata_keys)
        table = (
            [*(case[column] for column in CASE_COLUMNS), *map(case["metadata"].get, extra)]
            for cases in self._cases()
            for case in cases.values()
        )
        yield Entry("cases.csv", csv_chunks([*CASE_COLUMNS, *extra], table))
        yield Entry("landmarks.csv", rows.landmark_csv(selection.records("readings")))
        measured = map(self._without_imported_notes, selection.records("readings", values=True))
        yield Entry("measurements.csv", rows.measurement_csv(measured))
        yield Entry(
            "consensus.csv",
            csv_chunks(exporting.CONSENSUS_COLUMNS, exporting.consensus_rows(selection)),
        )
        agreed = map(self._without_imported_notes, selection.records("consensus"))
        yield Entry("consensus_measurements.csv", rows.measurement_csv(agreed))
        answers = (
            row for row in exporting.answer_rows(selection) if row[3] in self._closed_questions
        )
        yield Entry("answers.csv", csv_chunks(exporting.ANSWER_COLUMNS, answers))
        statistics = release_statistics(
            study, reader_names=self.reader_names, case_names=self.case_names
        )
        yield Entry("statistics.json", [statistics])

    @cached_property
    def _closed_questions(self) -> set[str]:
        """Free text could name anyone, so it stays on the site."""
        return {
            question.key for question in self.study.protocol.questions if question.kind != "text"
        }

    @cached_property
    def _imported_notes(self) -> set[str]:
        """The protocol's reasons for an undefined value are safe; a table's could name anyone."""
        readings = Reading.objects.live().filter(assignment__round__study=self.study)
        given = readings.exclude(values={}).values_list("values", flat=True).iterator()
        return {note for values in given for *_, note in values.values() if note}

    def _without_imported_notes(self, record: Record) -> Record:
        for key, value in record.values.items():
            if value.note in self._imported_notes:
                record.values[key] = value._replace(note="")
        return record

    @cached_property
    def _metadata_keys(self) -> set[str]:
        every = self.study.cases.values_list("metadata", flat=True).iterator()
        return set(filter(_METADATA.fullmatch, {key for metadata in every for key in metadata}))

    def _cases(self) -> Iterator[dict[int, dict[str, Any]]]:
        splits = splits_by_patient(self.study)
        declared = set(self.study.cases.exclude(split="").values_list("patient_key", flat=True))
        trained = {
            version.name: patients_seen_by(version)
            for version in self.study.model_versions.filter(pk__in=self.models).order_by("number")
        }
        for pks in batches(list(self.case_names)):
            yield {
                case.pk: {
                    **{column: getattr(case, column, None) for column in CASE_COLUMNS},
                    "case": self.case_names[case.pk],
                    "patient": self.patient_names[case.patient_key],
                    "split": str(splits[case.patient_key]),
                    "split_source": "declared" if case.patient_key in declared else "drawn",
                    "image": self.image_path(case.pk) if case.pk in self.films else None,
                    "metadata": with_ages_capped(
                        {k: v for k, v in case.metadata.items() if k in self._metadata_keys}
                    ),
                    "trained": [name for name, seen in trained.items() if case.patient_key in seen],
                }
                for case in Case.objects.filter(pk__in=pks).order_by("pk")
            }

    def _whole_cases(self) -> Iterator[dict[str, Any]]:
        for cases in self._cases():
            readings, suggestions = self._readings(cases), self._suggestions(cases)
            for pk, case in cases.items():
                counted = not (case["exclusion_reason"] or case["for_concordance"])
                self.tally.update(
                    [case["split"], case["spacing_source"]] if counted else ["left_out"]
                )
                modes = [r["mode"] for r in readings[pk] if counted and r["purpose"] == "reading"]
                self.tally.update(modes)
                self.tally["unread"] += counted and not modes
                self.tally["adjudicated"] += any(
                    r["purpose"] == "adjudication" for r in readings[pk]
                )
                yield case | {"readings": readings[pk], "suggestions": suggestions[pk]}

    def _readings(self, cases: Iterable[int]) -> dict[int, list[dict[str, Any]]]:
        found = defaultdict(list)
        live = Reading.objects.live().filter(assignment__case__in=cases).order_by("pk")
        for reading in live.select_related("assignment__round", "assignment__suggestion"):
            turn = reading.assignment
            found[turn.case_id].append(
                {
                    "reader": self.reader_names[turn.reader_id],
                    "purpose": turn.round.purpose,
                    "round": turn.round.number,
                    "mode": turn.mode,
                    "randomised": turn.randomised,
                    "shown": turn.suggestion and self.models.get(turn.suggestion.model_version_id),
                    "seconds": reading.seconds,
                    "marks": reading.marks,
                    "answers": {
                        k: v for k, v in reading.answers.items() if k in self._closed_questions
                    },
                    "values": _without_notes(reading.values),
                }
            )
        return found

    def _suggestions(self, cases: Iterable[int]) -> dict[int, list[dict[str, Any]]]:
        """Only for cases that have been read: somebody may yet have to read the others blind."""
        read = Assignment.objects.filter(case__in=cases, state=Assignment.State.SUBMITTED)
        wanted = Q(case__in=read.values("case"), model_version__in=self.models)
        # A case that was read before the model existed has a trial and no suggestion.
        trials = Trial.objects.filter(wanted, role=Trial.Role.TEST)
        made = Suggestion.objects.published().filter(wanted)
        results: dict[tuple[int, int], dict[str, Any]] = {
            (case, model): {"marks": marks, "values": {}, "seconds": None}
            for case, model, marks in trials.values_list("case", "model_version", "marks")
        } | {
            (case, model): {"marks": marks, "values": _without_notes(values), "seconds": seconds}
            for case, model, marks, values, seconds in made.values_list(
                "case", "model_version", "marks", "values", "seconds"
            )
        }
        found = defaultdict(list)
        for case, model in sorted(results):
            found[case].append({"model": self.models[model], **results[case, model]})
        return found


def _without_notes(given: dict[str, list[Any]]) -> dict[str, list[Any]]:
    return {key: [value, unit, ""] for key, (value, unit, _) in given.items()}


def _pseudonym(study: Study, name: str, pixel_digest: str | None) -> str:
    """The same in every version. A name could be guessed, so its hash is keyed."""
    if _PSEUDONYM.fullmatch(name):
        return name
    secret = pixel_digest or key_of("case", name, str(study.pk))
    return f"case-{hashlib.sha256(secret.encode()).hexdigest()[:12]}"
