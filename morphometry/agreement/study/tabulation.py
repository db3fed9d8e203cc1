"""Streaming a study's cases into its table."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import combinations, islice, pairwise
from typing import NamedTuple

import numpy as np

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
from morphometry.agreement.median import Floats
from morphometry.agreement.outlines import boundary_distances, overlap
from morphometry.agreement.study.table import (
    BOUNDARY_TOLERANCE,
    REFERENCE,
    Sampled,
    StudyTable,
    Tallies,
    quantity_of,
)
from morphometry.imaging.ages import with_ages_capped
from morphometry.marks import Mark, Marks, Spacing
from morphometry.protocols import Protocol

_CASES_PER_CHUNK = 100
_ABSENT = [math.nan, math.nan]


class StudyCase(NamedTuple):
    name: str
    patient: str
    observed: ObservedCase
    metadata: Mapping[str, object] = {}


class _Row(NamedTuple):
    case: int
    role: str
    observation: Observation
    target: Marks | None = None
    """What its distance is measured from."""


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
    described: list[tuple[int, str, int, int, float | None, bool, bool | None]] = []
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
            metadata.append(with_ages_capped(case.metadata))
            spacings.append(seen.spacing)
        own_spacings = [spacings[row.case] for row in rows]
        parts.append(
            _value_columns(protocol, rows, own_spacings, tallies)
            | _mark_columns(protocol, rows, own_spacings, tallies)
        )
        described += [
            (
                *(index, role, positions.get((role == "model", o.source), -1), o.round),
                *(o.seconds, o.randomised, o.flagged),
            )
            for index, role, o, _ in rows
        ]
    case_of, role, source, number, seconds, randomised, flagged = (
        zip(*described, strict=True) if described else [()] * 7
    )
    return StudyTable(
        protocol=protocol,
        readers=readers,
        models=models,
        cases=names,
        patients=np.unique(np.array(patients, dtype=str), return_inverse=True)[1],
        metadata=metadata,
        scaled=np.array([spacing is not None for spacing in spacings], dtype=np.bool_),
        tallies=tallies,
        case=np.array(case_of, dtype=np.int64),
        role=np.array(role, dtype=np.str_),
        source=np.array(source, dtype=np.int64),
        round=np.array(number, dtype=np.int64),
        seconds=np.array(seconds, dtype=np.float64),
        randomised=np.array(randomised, dtype=np.bool_),
        flagged=np.array(flagged, dtype=np.float64),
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
