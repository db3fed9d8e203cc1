"""Which labelled cases a model learns from, and which judge it. A patient is never divided."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from django.db.models import QuerySet

from annotate.analysis.models import Consensus
from annotate.cases.models import Case
from annotate.studies.models import Study

Basis, Split = Consensus.Basis, Case.Split

HELD_OUT_SHARE = 0.15
"""Of the patients that have no split, this share validates, and as many again test."""
FEWEST_TO_VALIDATE = 8
"""With fewer patients than this to score on, a score says next to nothing."""
FOLDS = 3


class Labelled(NamedTuple):
    """A case with a consensus."""

    case_id: int
    patient: str
    reference: str | None
    """The basis of the consensus that may score a model: one that no suggestion swayed."""


class Fold(NamedTuple):
    kept: list[Labelled]
    held_out: list[Labelled]


@dataclass(frozen=True)
class Partition:
    train: list[Labelled] = field(default_factory=list)
    validation: list[Labelled] = field(default_factory=list)
    test: list[Labelled] = field(default_factory=list)

    def folds(self) -> Iterator[Fold]:
        """Those of a cross-validation by patient; none if there are too few."""
        patients = sorted(_patients(scorable(self.train)), key=_draw)
        if len(patients) >= FEWEST_TO_VALIDATE:
            for fold in range(FOLDS):
                out = set(patients[fold::FOLDS])
                yield Fold(
                    [entry for entry in self.train if entry.patient not in out],
                    [entry for entry in scorable(self.train) if entry.patient in out],
                )


def partition(study: Study, *, use_all: bool = False) -> Partition:
    """Split the labelled cases by the case table and, where it is silent, by a stable draw.

    A small study cannot spare drawn patients and keeps them for training, as does `use_all`, which
    holds out only what the case table calls `test`.
    """
    labelled = _labelled(study)
    declared = _declared_splits(study)
    if use_all:
        return _divide(labelled, {p: s for p, s in declared.items() if s == Split.TEST})
    drawn = _divide(
        labelled, {entry.patient: _drawn(entry.patient) for entry in labelled} | declared
    )
    enough = len(_patients(scorable(drawn.validation))) >= FEWEST_TO_VALIDATE
    return drawn if enough else _divide(labelled, declared)


def splits_by_patient(study: Study) -> dict[str, str]:
    """Every patient's split, as training takes it once the study is large enough to draw."""
    patients = study.cases.values_list("patient_key", flat=True).distinct()
    return {patient: _drawn(patient) for patient in patients} | _declared_splits(study)


def count_labelled(study: Study) -> int:
    """The cases with a consensus, bar those of patients whom the case table holds out."""
    held_out = study.cases.filter(split__in=[Split.VALIDATION, Split.TEST]).values("patient_key")
    labelled = _consensuses(study).filter(preferred=True)
    return labelled.exclude(case__patient_key__in=held_out).count()


def scorable(entries: Iterable[Labelled]) -> list[Labelled]:
    """Those that have a reference, in a stable order that favours no part of the study."""
    return sorted((e for e in entries if e.reference), key=lambda e: _draw(e.patient, "order"))


def _consensuses(study: Study) -> QuerySet[Consensus]:
    return Consensus.objects.filter(case__in=study.cases.included().readable()).exclude(marks={})


def _labelled(study: Study) -> list[Labelled]:
    consensuses = _consensuses(study).order_by("case")
    bases = defaultdict(set)
    for case_id, patient, basis in consensuses.values_list("case", "case__patient_key", "basis"):
        bases[case_id, patient].add(basis)
    return [Labelled(*case, _reference(found)) for case, found in bases.items()]


def _reference(bases: set[str]) -> str | None:
    # An adjudicator who saw assisted readings has seen the suggestion through them.
    if Basis.ADJUDICATED in bases and Basis.ASSISTED not in bases:
        return Basis.ADJUDICATED
    return Basis.BLIND if Basis.BLIND in bases else None


def _declared_splits(study: Study) -> dict[str, str]:
    """By patient. Where a patient's films differ, the split that is furthest from training wins."""
    declared = study.cases.exclude(split="").values_list("patient_key", "split")
    return dict(sorted(declared, key=lambda row: Split.values.index(row[1])))


def _divide(labelled: list[Labelled], splits: dict[str, str]) -> Partition:
    parts = defaultdict(list)
    for entry in labelled:
        parts[splits.get(entry.patient, Split.TRAIN)].append(entry)
    return Partition(parts[Split.TRAIN], parts[Split.VALIDATION], parts[Split.TEST])


def _drawn(patient: str) -> str:
    draw = _draw(patient)
    if draw < HELD_OUT_SHARE:
        return Split.TEST
    return Split.VALIDATION if draw < 2 * HELD_OUT_SHARE else Split.TRAIN


def _draw(patient: str, purpose: str = "split") -> float:
    return int.from_bytes(hashlib.sha256(f"{purpose} {patient}".encode()).digest()[:6]) / 2**48


def _patients(entries: Iterable[Labelled]) -> set[str]:
    return {entry.patient for entry in entries}
