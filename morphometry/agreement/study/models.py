"""A model as one more reader. The table holds its marks only for patients that it never saw."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from morphometry.agreement.comparison import Comparison
from morphometry.agreement.equivalence import Equivalence, equivalence, pooled, terms_of
from morphometry.agreement.icc import Reliability, icc_of
from morphometry.agreement.intervals import Booleans, Share, among, share_of
from morphometry.agreement.median import Floats
from morphometry.agreement.ratings import arrange
from morphometry.agreement.scatter import Distances, radial_error
from morphometry.agreement.study.comparisons import compare_sides
from morphometry.agreement.study.landmarks import MeanOverlap, mean_overlap
from morphometry.agreement.study.sources import CONSENSUS, Side, Source, model_label
from morphometry.agreement.study.table import REFERENCE, StudyTable, commonest_first


@dataclass(frozen=True)
class FlagScore:
    """Whether the model's own flag, which it raises without any reading, finds its real errors."""

    tolerance: float
    """A real error is a difference from the consensus beyond this."""
    sensitivity: Share
    specificity: Share


@dataclass(frozen=True)
class ModelMeasurement:
    consensus: Comparison
    equivalence: Equivalence | None = None
    readers_alone: Reliability | None = None
    with_model: Reliability | None = None
    """The ICC of the same cases, with the model as one more reader."""
    failures: int = 0
    """Scored cases in which the readers' consensus has a value, and the model has none."""
    flag: FlagScore | None = None


@dataclass(frozen=True)
class ModelLandmark(Distances):
    label: str
    equivalence: Equivalence | None = None
    overlap: MeanOverlap | None = None


@dataclass(frozen=True)
class ModelScore:
    cases: int
    measurements: dict[str, ModelMeasurement]
    landmarks: dict[str, ModelLandmark]
    all_points: ModelLandmark | None
    unmatched: list[str] = field(default_factory=list)
    """The labels of what the model measures, and readers did not on the same cases."""


def score_model(table: StudyTable, sources: dict[str, Source], index: int) -> ModelScore:
    rows = (table.role == "model") & (table.source == index)
    if not rows.any():
        return ModelScore(0, {}, {}, None)
    label = model_label(table.models[index])
    measurements, unmatched = {}, []
    for key, entry in table.protocol.measurements_by_key.items():
        compared = compare_sides(table, sources, Side(CONSENSUS, key), Side(label, key))
        undefined = np.isnan(table.columns["value", key])
        if not compared.cases:
            unmatched += [entry.label] * bool((rows & ~undefined).any())
            continue
        values = table.values(key, calibrated=compared.unit == entry.unit)
        result = (
            ModelMeasurement(compared)
            if entry.classes
            else _beside_readers(table, compared, values, rows)
        )
        measured = table.case[(table.role == REFERENCE) & ~undefined]
        failed = np.isin(table.case[rows & undefined], measured)
        measurements[key] = replace(result, failures=int(failed.sum()))
    return ModelScore(int(rows.sum()), measurements, *_landmarks(table, index, rows), unmatched)


def _first_blind(table: StudyTable, column: Floats) -> Floats:
    """`(cases, readers, axes)` of a `(rows, axes)` column."""
    rows = (table.role == "blind") & ~np.isnan(column[:, 0])
    shape = (len(table.cases), len(table.readers))
    return arrange(table.case[rows], table.source[rows], column[rows], shape)[:, :, 0]


def _beside_readers(
    table: StudyTable, compared: Comparison, values: Floats, rows: Booleans
) -> ModelMeasurement:
    readers, model = _first_blind(table, values[:, None]), table.by_case(values[:, None], rows)
    both = ~np.isnan(model[:, 0]) & ~np.isnan(readers).all(axis=(1, 2))
    panel, patients = readers[both, :, 0], among(table.patients, both)
    return ModelMeasurement(
        compared,
        equivalence(terms_of(readers, model), table.readers, table.patients),
        icc_of(panel, patients),
        icc_of(np.hstack([panel, model[both]]), patients),
        flag=_score_flag(table, compared.ratings.quantity.tolerances, values, rows),
    )


def _score_flag(
    table: StudyTable, tolerances: Sequence[float], values: Floats, rows: Booleans
) -> FlagScore | None:
    errors = np.abs(table.by_case(values, rows) - table.by_case(values, table.role == REFERENCE))
    flags = table.by_case(table.flagged, rows)
    known = ~np.isnan(errors + flags)
    if not (tolerances and known.any()):
        return None
    wrong = known & (errors.round(9) > max(tolerances))
    right = known & ~wrong
    return FlagScore(
        max(tolerances),
        share_of(flags[wrong] == 1, among(table.patients, wrong)),
        share_of(flags[right] == 0, among(table.patients, right)),
    )


def _landmarks(
    table: StudyTable, index: int, rows: Booleans
) -> tuple[dict[str, ModelLandmark], ModelLandmark | None]:
    """In the commoner unit of the model's cases."""
    scaled = commonest_first(table.scaled[table.case[rows]])[0]
    unit, rows = "mm" if scaled else "px", rows & (table.scaled[table.case] == scaled)
    found, errors, terms = {}, [], []
    for entry in table.protocol.inputs:
        if (points := table.columns.get(("point", entry.key))) is None:
            summary = radial_error(table.columns["distance", entry.key][rows], unit)
            overlaps = table.tallies.overlaps[f"model {table.models[index]}", entry.key, scaled]
            result = ModelLandmark(
                **vars(summary), label=entry.label, overlap=mean_overlap(overlaps)
            )
        else:
            model, reference = (table.by_case(points, r) for r in (rows, table.role == REFERENCE))
            errors.append(np.linalg.norm(model - reference, axis=1))
            terms.append(terms_of(_first_blind(table, points), model))
            result = ModelLandmark(
                **vars(radial_error(errors[-1], unit)),
                label=entry.label,
                equivalence=equivalence(terms[-1], table.readers, table.patients),
            )
        if result.points:
            found[entry.key] = result
    if not errors or not (overall := radial_error(np.concatenate(errors), unit)).points:
        return found, None
    together = equivalence(pooled(terms), table.readers, table.patients)
    return found, ModelLandmark(**vars(overall), label="All points", equivalence=together)
