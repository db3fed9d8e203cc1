"""What suggestions did to readers: corrections, time and anchoring."""

import math
from dataclasses import dataclass, field

import numpy as np

from morphometry.agreement.derivation import MODES
from morphometry.agreement.intervals import (
    Booleans,
    Estimate,
    among,
    design_effect,
    independent_count,
    mean_over,
    t_test,
    too_few,
)
from morphometry.agreement.median import Floats
from morphometry.agreement.serialise import NOT_IN_JSON
from morphometry.agreement.study.table import StudyTable, commonest_first

UNMOVED = 0.01
"""Distances below this come from rounding a stored coordinate, not from a reader's hand."""


@dataclass(frozen=True)
class Corrections:
    label: str
    suggested: int
    moved: int
    mean_move: float | None
    """Of those that were moved."""
    largest_move: float | None


@dataclass(frozen=True)
class Arms:
    """A comparison of the cases that a draw sent to blind or to assisted reading."""

    blind_cases: int
    assisted_cases: int
    blind: float | None
    assisted: float | None
    difference: Estimate
    """Assisted minus blind (Welch)."""


@dataclass(frozen=True)
class Assistance:
    unit: str
    corrections: dict[str, Corrections]
    anchoring: Arms
    """The mean distance of readers' marks from the model's, which blind readers did not see."""
    seconds: Arms


@dataclass(frozen=True)
class Pace:
    reader: str
    mode: str
    readings: int
    mean: float
    quartiles: list[float]
    seconds: Floats = field(metadata=NOT_IN_JSON)


def pace_of(table: StudyTable) -> list[Pace]:
    """Active seconds per case, for each reader and mode."""
    paces = []
    for mode in MODES:
        timed = (table.role == mode) & ~np.isnan(table.seconds)
        for index in np.unique(table.source[timed]).tolist():
            seconds = table.seconds[timed & (table.source == index)]
            quartiles = np.percentile(seconds, [25, 50, 75]).tolist()
            name, mean = table.readers[index], float(seconds.mean())
            paces.append(Pace(name, mode, len(seconds), mean, quartiles, seconds))
    return paces


def assistance_of(table: StudyTable) -> Assistance:
    assisted = table.role == "assisted"
    scaled = commonest_first(table.scaled[table.case[assisted]])[0]
    in_unit = table.scaled[table.case] == scaled
    corrections = {}
    for entry in table.protocol.inputs:
        distances = table.columns["moved", entry.key][assisted & in_unit]
        if suggested := int((~np.isnan(distances)).sum()):
            moves = distances[distances > UNMOVED]
            sizes = (float(moves.mean()), float(moves.max())) if len(moves) else (None, None)
            corrections[entry.key] = Corrections(entry.label, suggested, len(moves), *sizes)
    moved = np.stack([table.columns["moved", entry.key] for entry in table.protocol.inputs])
    return Assistance(
        "mm" if scaled else "px",
        corrections,
        anchoring=_arms(table, mean_over(moved, 0), table.randomised & in_unit),
        seconds=_arms(table, table.seconds, table.randomised),
    )


def _arms(table: StudyTable, column: Floats, rows: Booleans) -> Arms:
    """The draw was by case, so a case's readers are averaged first."""
    counts, means, errors, dfs, reason = [], [], [], [], None
    for mode in MODES:
        chosen = rows & (table.role == mode) & ~np.isnan(column)
        cases, position = np.unique(table.case[chosen], return_inverse=True)
        values = np.bincount(position, column[chosen]) / np.bincount(position)
        patients = among(table.patients, cases)
        counts.append(len(cases))
        means.append(float(values.mean()) if len(cases) else None)
        if too_few(len(cases), patients):
            reason = "Too few cases were randomised between blind and assisted reading."
        else:
            errors.append(values.var(ddof=1) * design_effect(values, patients) / len(values))
            dfs.append(independent_count(len(values), patients) - 1)
    blind, assisted = means
    if reason or blind is None or assisted is None:
        return Arms(counts[0], counts[1], blind, assisted, Estimate(reason=reason))
    variance = float(sum(errors))
    df = variance**2 / sum(e**2 / d for e, d in zip(errors, dfs, strict=True)) if variance else 1
    difference = t_test(assisted - blind, math.sqrt(variance), float(df))
    return Arms(counts[0], counts[1], blind, assisted, difference)
