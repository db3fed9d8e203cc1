"""A study's rows, streamed into the table that its statistics are made from."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any

import numpy as np
from django.db.models import Exists, OuterRef, Q

from annotate.analysis.observations import READING_FIELDS, given_values, observation_of
from annotate.cases.models import Case
from annotate.learning.models import ModelVersion, Suggestion, Trial
from annotate.learning.versions import trained_patients
from annotate.reading.models import Reading
from annotate.rounds.models import Round
from annotate.studies.models import Study
from morphometry.agreement.derivation import MODES, Observation, ObservedCase
from morphometry.agreement.serialise import to_json
from morphometry.agreement.study.analysis import findings_of
from morphometry.agreement.study.table import StudyTable
from morphometry.agreement.study.tabulation import StudyCase, tabulate
from morphometry.marks import Marks
from morphometry.progress import Progress, silent

CASES_PER_QUERY = 200
SECONDS_PER_DAY = 86_400

_Row = Mapping[str, Any]
_FIELDS = (
    *READING_FIELDS,
    *("source", "created_at", "assignment__created_at"),
    *("assignment__randomised", "assignment__suggestion__marks"),
)


@dataclass
class RoundTally:
    cases: set[int] = field(default_factory=set)
    readers: set[int] = field(default_factory=set)
    readings: int = 0
    imported: int = 0
    drawn: int = 0


class Loader:
    """Reads a study once, and notes on the way what its methods paragraph needs.

    Readers and cases are named as pages name them for an analyst, unless names are given.
    """

    def __init__(
        self,
        study: Study,
        *,
        reader_names: Mapping[int, str] | None = None,
        case_names: Mapping[int, str] | None = None,
        with_models: bool = True,
        with_notes: bool = True,
    ) -> None:
        self.study, self._case_names, self._with_notes = study, case_names, with_notes
        counted = Reading.objects.counted(study).filter(assignment__reader=OuterRef("pk"))
        self.readers = list(study.members.filter(Exists(counted)).order_by("pk"))
        self._names = {m.pk: reader_names[m.pk] if reader_names else m.name for m in self.readers}
        self._unblinded_at = {member.pk: member.unblinded_at for member in self.readers}
        scored = Q(is_current=True) | Q(kind=ModelVersion.Kind.OUTSIDE)
        versions = study.model_versions.filter(scored, withdrawn_at=None).order_by("number")
        self.models = list(versions) if with_models else []
        self._seen_by = {version.pk: patients_seen_by(version) for version in self.models}

        self.case_ids: dict[str, int] = {}
        self.films: set[str] = set()
        self.scales: Counter[str] = Counter()
        self.rounds: dict[tuple[int, str], RoundTally] = defaultdict(RoundTally)
        self.days_between: list[float] = []
        self.read_unblinded: Counter[int] = Counter()
        self.unscored: Counter[int] = Counter()
        self.lacking: Counter[int] = Counter()
        self.adjudicated = 0
        self.after_suggestion = 0

    def table(self, progress: Progress = silent) -> StudyTable:
        ids = list(self.study.cases.included().order_by("pk").values_list("pk", flat=True))
        return tabulate(
            self.study.protocol,
            self._cases(ids, progress),
            readers=list(self._names.values()),
            models=[version.name for version in self.models],
        )

    def _cases(self, ids: list[int], progress: Progress) -> Iterator[StudyCase]:
        for start in range(0, len(ids), CASES_PER_QUERY):
            progress(start / len(ids), "Gathering the readings")
            chunk = ids[start : start + CASES_PER_QUERY]
            readings, predictions = self._readings(chunk), self._predictions(chunk)
            withheld = self._withheld(readings)
            for case in Case.objects.filter(pk__in=readings).order_by("pk"):
                rows = readings[case.pk]
                observations = [self._observe(row, withheld[case.pk]) for row in rows]
                if any(observation.role in MODES for observation in observations):
                    self._note(case, rows, observations)
                    if any(observation.role == "blind" for observation in observations):
                        observations += self._scorable(case, predictions[case.pk])
                    observed = ObservedCase(case.spacing_mm, observations)
                    yield StudyCase(self._name(case), case.patient_key, observed, case.metadata)

    def _name(self, case: Case) -> str:
        return self._case_names[case.pk] if self._case_names else str(case)

    def _readings(self, case_ids: list[int]) -> dict[int, list[_Row]]:
        """By case, round by round. A reader who began after this load did is left for the next."""
        purpose = "assignment__round__purpose"
        rows = Reading.objects.live().filter(assignment__case__in=case_ids)
        by_case: dict[int, list[_Row]] = defaultdict(list)
        for row in rows.values(*_FIELDS).order_by("assignment__round__number", "pk"):
            counts = row[purpose] == Round.Purpose.READING
            if row[purpose] == Round.Purpose.ADJUDICATION or (
                counts and row["assignment__reader"] in self._names
            ):
                by_case[row["assignment__case"]].append(row)
        return by_case

    def _predictions(self, case_ids: list[int]) -> dict[int, dict[int, Observation]]:
        found: dict[int, dict[int, Observation]] = defaultdict(dict)
        for version in self.models:
            # Cases that were read before the model existed have a trial and no suggestion.
            trials = version.trials.filter(case__in=case_ids, role=Trial.Role.TEST)
            for case_id, marks in trials.values_list("case", "marks"):
                found[case_id][version.pk] = Observation(version.name, "model", marks)
            suggestions = Suggestion.objects.published().filter(
                model_version=version, case__in=case_ids
            )
            for case_id, marks, values, seconds, flags in suggestions.values_list(
                "case", "marks", "values", "seconds", "flags"
            ):
                flagged = None if version.kind == ModelVersion.Kind.OUTSIDE else bool(flags)
                found[case_id][version.pk] = Observation(
                    version.name,
                    "model",
                    marks,
                    given=given_values(values),
                    seconds=seconds,
                    flagged=flagged,
                )
        return found

    def _scorable(
        self, case: Case, predictions: Mapping[int, Observation]
    ) -> Iterator[Observation]:
        for pk, seen in self._seen_by.items():
            if case.patient_key in seen:
                self.unscored[pk] += 1
            elif pk in predictions:
                yield predictions[pk]
            else:
                self.lacking[pk] += 1

    def _withheld(
        self, readings: Mapping[int, list[_Row]]
    ) -> dict[int, list[tuple[datetime, Marks]]]:
        """The suggestions, newest first, for the cases that a draw sent to blind reading."""
        drawn = [pk for pk, rows in readings.items() if any(map(_drawn_blind, rows))]
        served = ~Q(model_version__kind=ModelVersion.Kind.OUTSIDE) | Q(
            model_version__is_current=True
        )
        suggestions = Suggestion.objects.published().filter(served, case__in=drawn).order_by("-pk")
        found = defaultdict(list)
        for case_id, made_at, marks in suggestions.values_list("case", "created_at", "marks"):
            found[case_id].append((made_at, marks))
        return found

    def _observe(self, row: _Row, withheld: list[tuple[datetime, Marks]]) -> Observation:
        observation = observation_of(row, self._names.get(row["assignment__reader"], ""))
        if observation.given and not self._with_notes:
            # The notes of an imported table are free text, which could name anyone.
            given = {key: value._replace(note="") for key, value in observation.given.items()}
            observation = replace(observation, given=given)
        suggestion = row["assignment__suggestion__marks"]
        if _drawn_blind(row):
            # A later suggestion could come from a model that has learned from this very reading.
            earlier = (marks for made_at, marks in withheld if made_at <= row["created_at"])
            suggestion = next(earlier, None)
        if suggestion is None and not row["assignment__randomised"]:
            return observation
        return replace(observation, suggestion=suggestion, randomised=row["assignment__randomised"])

    def _note(self, case: Case, rows: list[_Row], observations: list[Observation]) -> None:
        self.case_ids[self._name(case)] = case.pk
        if case.pixel_digest and not case.burned_in:
            self.films.add(self._name(case))
        self.scales[case.spacing_source] += 1
        self.adjudicated += any(observation.role == "adjudicated" for observation in observations)
        last_read: dict[int, datetime] = {}
        helped = [
            (row["assignment__reader"], row["created_at"])
            for row, observation in zip(rows, observations, strict=True)
            if observation.role == "assisted"
        ]
        for row, observation in zip(rows, observations, strict=True):
            if observation.role not in MODES:
                continue
            reader, read_at = row["assignment__reader"], row["created_at"]
            tally = self.rounds[observation.round, observation.role]
            tally.cases.add(case.pk)
            tally.readers.add(reader)
            tally.readings += 1
            tally.drawn += observation.randomised
            tally.imported += row["source"] is not None
            if observation.role == "blind" and row["source"] is None:
                if reader in last_read:
                    gap = abs(read_at - last_read[reader]).total_seconds()
                    self.days_between.append(gap / SECONDS_PER_DAY)
                last_read[reader] = read_at
                self.after_suggestion += any(who == reader and at < read_at for who, at in helped)
                if (unblinded_at := self._unblinded_at[reader]) and read_at > unblinded_at:
                    self.read_unblinded[reader] += 1


def release_statistics(
    study: Study, *, reader_names: Mapping[int, str], case_names: Mapping[int, str]
) -> bytes:
    """The part of `statistics.json` that follows from the readings alone, under the given names.

    It holds no id and no time, so the same readings in the same order give the same bytes.
    """
    loader = Loader(
        study, reader_names=reader_names, case_names=case_names, with_models=False, with_notes=False
    )
    table = loader.table()
    no_films = np.zeros(len(table.cases), dtype=np.bool_)
    blind, assisted = (findings_of(table, mode, {}, no_films) for mode in MODES)
    kept = {name: value for name, value in vars(blind).items() if name != "example"}
    return to_json(kept | {"assisted": assisted if assisted.readings else None})


def _drawn_blind(row: _Row) -> bool:
    return bool(row["assignment__randomised"]) and row["assignment__mode"] == "blind"


def patients_seen_by(version: ModelVersion) -> set[str]:
    """Those it trained on, and those by whom it was chosen and calibrated."""
    chosen_on = version.trials.filter(role=Trial.Role.VALIDATION)
    return {*trained_patients(version), *chosen_on.values_list("case__patient_key", flat=True)}
