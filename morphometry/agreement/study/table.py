"""A study's readings, models' marks and consensuses, as columns with one row each."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from morphometry.agreement.derivation import (
    MODES,
)
from morphometry.agreement.intervals import Booleans, Integers
from morphometry.agreement.median import Floats
from morphometry.agreement.outlines import Overlap
from morphometry.agreement.ratings import Cutoff, Quantity, Ratings
from morphometry.marks import Marks, Spacing
from morphometry.protocols import Measurement, Protocol

BOUNDARY_TOLERANCE = 2.0
SAMPLED_READINGS = 4000
REFERENCE = "reference"
"""The role of what models are scored against: the consensus that no suggestion has touched."""


class Sampled(NamedTuple):
    """A reading beside its consensus, kept whole so that the protocol can be run on mixtures."""

    marks: Marks
    consensus: Marks
    spacing: Spacing | None


class Sample:
    """Evenly spaced cases from a stream of unknown length: when full, every other one goes."""

    def __init__(self) -> None:
        self._cases: list[list[Sampled]] = []
        self._offered, self._stride = 0, 1

    def offer(self, case: list[Sampled]) -> None:
        if not case:
            return
        if self._offered % self._stride == 0:
            self._cases.append(case)
            if len(self._cases) * len(case) > SAMPLED_READINGS:
                self._cases, self._stride = self._cases[::2], self._stride * 2
        self._offered += 1

    def readings(self) -> list[Sampled]:
        return [reading for case in self._cases for reading in case]


@dataclass
class Tallies:
    """What is counted while the cases stream by. Keys begin with a mode, or a model's name."""

    undefined: dict[tuple[str, str], Counter[str]] = field(
        default_factory=lambda: defaultdict(Counter)
    )
    not_visible: Counter[tuple[str, str]] = field(default_factory=Counter)
    overlaps: dict[tuple[str, str, bool], list[Overlap]] = field(
        default_factory=lambda: defaultdict(list)
    )
    samples: dict[str, Sample] = field(default_factory=lambda: {mode: Sample() for mode in MODES})
    excludable: dict[str, set[int]] = field(default_factory=lambda: defaultdict(set))
    """The cases in which a reading meets one of the protocol's computed exclusions."""


@dataclass(frozen=True)
class StudyTable:
    """Geometry is in millimetres where a case has a scale, and otherwise in pixels."""

    protocol: Protocol
    readers: Sequence[str]
    models: Sequence[str]
    cases: list[str]
    patients: Integers
    metadata: list[Mapping[str, object]]
    scaled: Booleans
    tallies: Tallies

    case: Integers
    role: NDArray[np.str_]
    """`blind`, `assisted`, `model`, `blind consensus`, `assisted consensus` or `reference`."""
    source: Integers
    """A position in `readers` or in `models`."""
    round: Integers
    seconds: Floats
    randomised: Booleans
    flagged: Floats
    """1 or 0 for a model that can flag a case, else NaN."""
    columns: Mapping[tuple[str, str], Floats]
    """By key: `value` and `calibrated`; `point`, `radius`, a path's `distance`, and `moved`."""

    def by_case(self, column: Floats, rows: Booleans) -> Floats:
        """One value per case, from rows of which a case has at most one; NaN where it has none."""
        values = np.full((len(self.cases), *column.shape[1:]), np.nan)
        values[self.case[rows]] = column[rows]
        return values

    def values(self, key: str, *, calibrated: bool) -> Floats:
        """A measurement's values that are in one unit."""
        values = self.columns["value", key]
        if not has_two_units(self.protocol.measurements_by_key[key]):
            return values
        return np.where(self.columns["calibrated", key] == calibrated, values, np.nan)

    def units_of(self, key: str, rows: Booleans) -> list[bool]:
        """Whether the rows' values are calibrated, commonest first: both, if they are mixed."""
        if not has_two_units(self.protocol.measurements_by_key[key]):
            return [True]
        known = rows & ~np.isnan(self.columns["value", key])
        return commonest_first(self.columns["calibrated", key][known] == 1)

    def ratings(self, key: str, mode: str, *, calibrated: bool) -> Ratings:
        rows = self.role == mode
        return Ratings.from_rows(
            quantity_of(self.protocol.measurements_by_key[key], calibrated=calibrated),
            case=self.case[rows],
            reader=self.source[rows],
            value=self.values(key, calibrated=calibrated)[rows],
            cases=self.cases,
            readers=self.readers,
            patients=self.patients,
        )


def commonest_first(calibrated: Booleans) -> list[bool]:
    counts = {True: int(calibrated.sum()), False: int((~calibrated).sum())}
    return sorted(filter(counts.get, counts), key=lambda kind: -counts[kind]) or [True]


def has_two_units(entry: Measurement) -> bool:
    return entry.unit_for(calibrated=True) != entry.unit_for(calibrated=False)


def quantity_of(entry: Measurement, *, calibrated: bool) -> Quantity:
    unit = entry.unit_for(calibrated=calibrated)
    if entry.classes:
        scale = tuple(entry.format(name, unit) for name in entry.classes)
        numbers = tuple(number for number in entry.classes if not isinstance(number, str))
        return Quantity(entry.label, unit, scale=scale, numbers=numbers)
    if unit != entry.unit:
        return Quantity(f"{entry.label} (no scale)", unit, entry.decimals)
    cutoffs = tuple(Cutoff(t.limit, t.above is not None) for t in entry.thresholds)
    return Quantity(entry.label, unit, entry.decimals, entry.tolerances, cutoffs)
