"""A study's readings, models' marks and consensuses, as columns with one row each."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import combinations, islice, pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from morphometry.agreement.derivation import (
    MODES,
    Basis,
    Observation,
    ObservedCase,
    Reference,
    completed,
    measure,
    references,
)
from morphometry.agreement.intervals import Booleans, Integers
from morphometry.agreement.median import Floats
from morphometry.agreement.outlines import Overlap, boundary_distances, overlap
from morphometry.agreement.ratings import Cutoff, Quantity, Ratings
from morphometry.marks import Mark, Marks, Spacing
from morphometry.protocols import Measurement, Protocol

BOUNDARY_TOLERANCE = 2.0
SAMPLED_READINGS = 4000
REFERENCE = "reference"
"""The role of what models are scored against: the consensus that no suggestion has touched."""

_CASES_PER_CHUNK = 100
_ABSENT = [math.nan, math.nan]


class StudyCase(NamedTuple):
    name: str
    patient: str
    observed: ObservedCase
    metadata: Mapping[str, object] = {}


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


class _Row(NamedTuple):
    case: int
    role: str
    observation: Observation
    target: Marks | None = None
    """What its distance is measured from."""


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


def tabulate(
    protocol: Protocol,
    cases: Iterable[StudyCase],
    *,
    readers: Sequence[str],
    models: Sequence[str] = (),
) -> StudyTable:
    """Stream cases into columns. Only a sample of their marks stays in memory."""
    tallies = Tallies()
    positions = {(True, name): at for at, name in enumerate(models)}
    positions |= {(False, name): at for at, name in enumerate(readers)}
    names: list[str] = []
    patients: list[str] = []
    metadata: list[Mapping[str, object]] = []
    spacings: list[Spacing | None] = []
    described: list[tuple[int, str, int, int, float, bool]] = []
    parts: list[dict[tuple[str, str], Floats]] = []
    stream = iter(cases)
    while (chunk := list(islice(stream, _CASES_PER_CHUNK))) or not parts:
        observed = [completed(protocol, case.observed) for case in chunk]
        rows: list[_Row] = []
        for case, seen, found in zip(chunk, observed, references(protocol, observed), strict=True):
            own = list(_rows_of(len(names), seen, found))
            _tally_shapes(protocol, own, seen.spacing, tallies)
            for mode, sample in tallies.samples.items():
                compared = [(r.observation, r.target) for r in own if r.role == mode and r.target]
                sample.offer([Sampled(o.marks, target, seen.spacing) for o, target in compared])
            rows += own
            names.append(case.name)
            patients.append(case.patient)
            metadata.append(case.metadata)
            spacings.append(seen.spacing)
        own_spacings = [spacings[row.case] for row in rows]
        parts.append(
            _value_columns(protocol, rows, own_spacings, tallies)
            | _mark_columns(protocol, rows, own_spacings, tallies)
        )
        described += [
            (
                *(index, role, positions.get((role == "model", o.source), -1), o.round),
                *(math.nan if o.seconds is None else o.seconds, o.randomised),
            )
            for index, role, o, _ in rows
        ]
    kinds = (np.int64, "U18", np.int64, np.int64, np.float64, np.bool_)
    return StudyTable(
        protocol,
        readers,
        models,
        names,
        np.unique(np.array(patients, dtype=str), return_inverse=True)[1],
        metadata,
        np.array([spacing is not None for spacing in spacings], dtype=np.bool_),
        tallies,
        *(np.array([row[at] for row in described], dtype=kind) for at, kind in enumerate(kinds)),
        columns={name: np.concatenate([p.pop(name) for p in parts]) for name in list(parts[0])},
    )


def _rows_of(index: int, case: ObservedCase, found: Mapping[Basis, Reference]) -> Iterator[_Row]:
    for mode in MODES:
        if mode in found:
            panel = [o for o in case.observations if o.role == mode]
            agreed = found[mode]
            # One reader is at no distance from a consensus that is their own reading.
            shared = {key: mark for key, mark in agreed.marks.items() if len(mark["readers"]) > 1}
            target: Marks = {key: agreed.observation.marks[key] for key in shared}
            yield from (_Row(index, mode, observation, target) for observation in panel)
            yield _Row(index, f"{mode} consensus", agreed.observation)
    if "blind" not in found:
        return
    # An adjudicator who saw assisted readings has seen the model's marks through them.
    basis: Basis = "adjudicated" if "adjudicated" in found and "assisted" not in found else "blind"
    reference = found[basis].observation
    yield _Row(index, REFERENCE, reference)
    for observation in case.observations:
        if observation.role == "model":
            yield _Row(index, "model", observation, reference.marks)


def _value_columns(
    protocol: Protocol, rows: list[_Row], spacings: list[Spacing | None], tallies: Tallies
) -> dict[tuple[str, str], Floats]:
    measured = measure(protocol, [row.observation for row in rows], spacings)
    columns = {}
    for entry in protocol.measurements:
        values = measured.batch.values[entry.key]
        for at in np.flatnonzero(np.isnan(values)).tolist():
            tallies.undefined[rows[at].role, entry.key][measured.batch.notes[entry.key][at]] += 1
        if numbers := quantity_of(entry, calibrated=True).numbers:
            matches = np.isclose(values[:, None], numbers)
            values = np.where(matches.any(axis=1), matches.argmax(axis=1), np.nan)
        columns["value", entry.key] = values
        columns["calibrated", entry.key] = measured.calibrated[entry.key].astype(np.float64)
    for key, applies in measured.batch.exclusions.items():
        met = (rows[at] for at in np.flatnonzero(applies).tolist())
        tallies.excludable[key].update(row.case for row in met if row.role in MODES)
    return columns


def _mark_columns(
    protocol: Protocol, rows: list[_Row], spacings: list[Spacing | None], tallies: Tallies
) -> dict[tuple[str, str], Floats]:
    scales = np.array([spacing or (1, 1) for spacing in spacings], dtype=np.float64).reshape(-1, 2)
    own = [row.observation.marks for row in rows]
    suggested = [row.observation.suggestion or {} for row in rows]
    columns = {}
    for entry in protocol.inputs:
        key, marks = entry.key, [each.get(entry.key) for each in own]
        tallies.not_visible.update(
            (row.role, key) for row, m in zip(rows, marks, strict=True) if m and not m["points"]
        )
        shown = [each.get(key) for each in suggested] if any(suggested) else []
        if entry.kind in ("point", "circle"):
            columns["point", key] = points = _centres(marks) * scales
            moves = points - (_centres(shown) * scales if shown else np.nan)
            columns["moved", key] = np.linalg.norm(moves, axis=1)
        else:
            targets = [row.target.get(key) if row.target else None for row in rows]
            for name, others in (("distance", targets), ("moved", shown or [None] * len(rows))):
                pairs = zip(marks, others, scales, strict=True)
                closed = entry.kind == "outline"
                columns[name, key] = np.array([_apart(*pair, closed=closed) for pair in pairs])
        if entry.kind == "circle":
            radii = [mark.get("radius", math.nan) if mark else math.nan for mark in marks]
            columns["radius", key] = np.array(radii) * scales[:, 0]
    return columns


def _centres(marks: Sequence[Mark | None]) -> Floats:
    centres = [mark["points"][0] if mark and mark["points"] else _ABSENT for mark in marks]
    return np.array(centres, dtype=np.float64).reshape(-1, 2)


def _apart(first: Mark | None, second: Mark | None, scale: Floats, *, closed: bool) -> float:
    """The mean distance between two paths. How far along a line each was drawn does not count."""
    if not (first and second and first["points"] and second["points"]):
        return math.nan
    paths = (np.array(mark["points"]) * scale for mark in (first, second))
    there, back = (float(d.mean()) for d in boundary_distances(*paths, closed=closed))
    return (there + back) / 2 if closed else min(there, back)


def _tally_shapes(
    protocol: Protocol, rows: list[_Row], spacing: Spacing | None, tallies: Tallies
) -> None:
    """Overlap between readers, and of each model with the reference."""
    for key in (entry.key for entry in protocol.inputs if entry.kind == "outline"):
        drawn = [row for row in rows if key in row.observation.marks]
        pairs = [
            (f"model {row.observation.source}", row.observation.marks[key], row.target[key])
            for row in drawn
            if row.role == "model" and row.target and key in row.target
        ]
        for mode in MODES:
            first = {
                r.observation.source: r.observation.marks[key]
                for r in drawn[::-1]
                if r.role == mode
            }
            # Neighbours stand for all the pairs of a large panel, whose number grows as a square.
            chosen = (
                combinations(first.values(), 2) if len(first) <= 4 else pairwise(first.values())
            )
            pairs += [(mode, a, b) for a, b in chosen]
        for group, a, b in pairs:
            if a["points"] and b["points"]:
                paths = (np.array(mark["points"]) * (spacing or (1, 1)) for mark in (a, b))
                found = overlap(*paths, tolerance=BOUNDARY_TOLERANCE)
                tallies.overlaps[group, key, spacing is not None].append(found)
