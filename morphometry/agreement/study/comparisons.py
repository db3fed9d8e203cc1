"""Comparing any two of a study's (source, measurement) pairs."""

from dataclasses import replace

import numpy as np

from morphometry.agreement.comparison import Comparison, compare
from morphometry.agreement.intervals import Booleans, among, mean_over
from morphometry.agreement.median import Floats
from morphometry.agreement.ratings import Ratings, arrange
from morphometry.agreement.study.sources import Side, Source, name_sources
from morphometry.agreement.study.table import StudyTable, quantity_of


def sources_of(table: StudyTable) -> dict[str, Source]:
    rows = np.isin(table.role, ("blind", "assisted"))
    columns = (column[rows].tolist() for column in (table.role, table.source, table.round))
    return name_sources(set(zip(*columns, strict=True)), table.readers, table.models)


def compare_sides(table: StudyTable, sources: dict[str, Source], x: Side, y: Side) -> Comparison:
    """Compare two sides that `resolve` accepts."""
    sides = (x, y)
    entries = [table.protocol.measurements_by_key[side.measurement] for side in sides]
    chosen = [sources[side.source] for side in sides]
    calibrated = table.units_of(sides[0].measurement, _rows(table, chosen[0]))[0]
    first, second = (quantity_of(entry, calibrated=calibrated) for entry in entries)
    names = [side.source for side in sides]
    quantity = first
    if entries[0] != entries[1]:
        names = [f"{side.source} ({e.label})" for side, e in zip(sides, entries, strict=True)]
        quantity = replace(
            first,
            label="",
            tolerances=tuple(sorted({*first.tolerances, *second.tolerances})),
            cutoffs=tuple(dict.fromkeys((*first.cutoffs, *second.cutoffs))),
        )

    values, seconds = [], []
    for side, source in zip(sides, chosen, strict=True):
        column = table.values(side.measurement, calibrated=calibrated)
        own, took = _series(table, source, column, is_class=bool(quantity.scale))
        values.append(own)
        seconds.append(took)
    cube = np.full((len(table.cases), 2, max(own.shape[1] for own in values)), np.nan)
    for index, own in enumerate(values):
        cube[:, index, : own.shape[1]] = own
    patients = among(table.patients, np.arange(len(table.cases)))
    pair = Ratings(quantity, cube, table.cases, names, patients)
    return compare(pair, (seconds[0], seconds[1]))


def shares_readings(first: Source, second: Source) -> bool:
    """Whether one source is partly made of the other, which flatters their agreement."""
    roles = {"blind" if source.role == "reference" else source.role for source in (first, second)}
    return len(roles) == 1 and all(
        a is None or b is None or a == b for a, b in zip(first[1:], second[1:], strict=True)
    )


def _rows(table: StudyTable, source: Source) -> Booleans:
    rows: Booleans = table.role == source.role
    if source.who is not None:
        rows &= table.source == source.who
    if source.round is not None:
        rows &= table.round == source.round
    return rows


def _series(
    table: StudyTable, source: Source, column: Floats, *, is_class: bool
) -> tuple[Floats, Floats]:
    """A source's `(cases, repeats)`, and the seconds that its first reading of each case took."""
    rows = _rows(table, source) & ~np.isnan(column)
    both = np.stack([column[rows], table.seconds[rows]], axis=1)
    case = table.case[rows]
    values, seconds = np.moveaxis(arrange(case, case * 0, both, (len(table.cases), 1))[:, 0], 2, 0)
    if source.who is not None:
        return values, seconds[:, 0]
    if is_class:
        lower_middle = np.maximum((~np.isnan(values)).sum(axis=1, keepdims=True) - 1, 0) // 2
        return np.take_along_axis(np.sort(values), lower_middle, 1), mean_over(seconds, 1)
    return mean_over(values, 1)[:, None], mean_over(seconds, 1)
