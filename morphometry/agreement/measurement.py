"""Everything that is said of one measurement: the `M` of `statistics.json`."""

from dataclasses import dataclass, field, replace
from itertools import combinations

import numpy as np

from morphometry.agreement.comparison import (
    CLASSES_HAVE_NO_ICC,
    Comparison,
    Outliers,
    compare,
    outliers_of,
)
from morphometry.agreement.components import Variances, decompose
from morphometry.agreement.icc import Form, Reliability, icc_of, inter_rater, intra_rater, six_forms
from morphometry.agreement.intervals import (
    MIN_CASES,
    Estimate,
    Patients,
    Share,
    among,
    independent_count,
    mean_of,
    mean_over,
    share_of,
    too_few,
)
from morphometry.agreement.kappa import PairClasses, PanelClasses, pair_classes, panel_classes
from morphometry.agreement.median import Floats
from morphometry.agreement.ratings import Quantity, Ratings
from morphometry.agreement.serialise import NOT_IN_JSON


@dataclass(frozen=True)
class Distribution:
    """One value per case."""

    cases: int
    mean: float | None = None
    sd: float | None = None
    median: float | None = None
    minimum: float | None = None
    maximum: float | None = None
    shares: dict[str, Share] = field(default_factory=dict)
    """Of the cases beyond each threshold, or in each class."""
    values: Floats = field(default_factory=lambda: np.empty(0), metadata=NOT_IN_JSON)


@dataclass(frozen=True)
class ReaderSummary:
    reader: str
    cases: int
    mean: float | None = None
    bias: Estimate | None = None
    """From the mean of the other readers of the same cases."""
    repeated_cases: int = 0
    intra: Reliability | None = None
    intra_classes: PairClasses | None = None
    """The first reading against the second."""


@dataclass(frozen=True)
class Agreement:
    label: str
    unit: str
    cases: int
    patients: int
    readers: int
    readings: int
    inter: Reliability
    intra: Reliability | None
    pairs: list[Comparison]
    by_reader: list[ReaderSummary]
    ratings: Ratings = field(metadata=NOT_IN_JSON)
    variances: Variances | None = None
    forms: list[Form] = field(default_factory=list)
    """Of each reader's first reading."""
    classes: PanelClasses | None = None
    thresholds: list[PanelClasses] = field(default_factory=list)
    outliers: Outliers | None = None


def agreement_of(ratings: Ratings) -> Agreement:
    quantity, patients, first = ratings.quantity, ratings.patients, ratings.first
    by_reader = [_summarise(ratings, index) for index in range(len(ratings.readers))]
    common = Agreement(
        label=quantity.label,
        unit=quantity.unit,
        cases=len(first),
        patients=independent_count(len(first), patients),
        readers=len(ratings.readers),
        readings=int(np.count_nonzero(~np.isnan(ratings.values))),
        inter=Reliability(reason=CLASSES_HAVE_NO_ICC),
        intra=None,
        pairs=_pairs(ratings),
        by_reader=by_reader,
        ratings=ratings,
    )
    if quantity.scale:
        classes = panel_classes(first, quantity.scale, quantity.numbers, patients)
        return replace(common, classes=classes)

    table = decompose(ratings.values, patients)
    own = [reader.intra for reader in by_reader if reader.intra]
    intra = None
    if own and not isinstance(table, str):
        repeated = np.flatnonzero(~np.isnan(ratings.values[..., 1]).all(axis=1))
        reason = too_few(len(repeated), among(patients, repeated))
        intra = Reliability(reason=reason) if reason else intra_rater(table)
    elif own:
        intra = own[0] if len(own) == 1 else Reliability(reason=str(table))
    return replace(
        common,
        inter=inter_rater(table),
        intra=intra,
        variances=None if isinstance(table, str) else table.variances,
        forms=six_forms(first, patients),
        thresholds=[
            panel_classes(cut.passed_by(first), quantity.sides(cut), patients=patients)
            for cut in quantity.cutoffs
        ],
        outliers=outliers_of(ratings),
    )


def distribution_of(values: Floats, quantity: Quantity, patients: Patients = None) -> Distribution:
    known = ~np.isnan(values)
    values, patients = values[known], among(patients, known)
    if not len(values):
        return Distribution(0)
    if quantity.scale:
        shares = {name: share_of(values == at, patients) for at, name in enumerate(quantity.scale)}
        return Distribution(len(values), shares=shares, values=values)
    return Distribution(
        cases=len(values),
        mean=float(values.mean()),
        sd=float(values.std(ddof=1)) if len(values) > 1 else None,
        median=float(np.median(values)),
        minimum=float(values.min()),
        maximum=float(values.max()),
        shares={
            quantity.sides(cut)[1]: share_of(cut.passed_by(values) == 1, patients)
            for cut in quantity.cutoffs
        },
        values=values,
    )


def mean_of_others(means: Floats) -> Floats:
    """For each cell of `(cases, readers)`, the mean of the case's other readers."""
    read = ~np.isnan(means)
    others = read.sum(axis=1, keepdims=True) - read
    total = np.nansum(means, axis=1, keepdims=True) - np.nan_to_num(means)
    result = np.full(means.shape, np.nan)
    np.divide(total, others, out=result, where=others > 0)
    return result


def _pairs(ratings: Ratings) -> list[Comparison]:
    """Every two readers, unless among more than two they share too few cases to say anything."""
    read = (~np.isnan(ratings.first)).astype(np.float64)
    shared = read.T @ read
    return [
        compare(
            replace(
                ratings,
                values=ratings.values[:, [a, b]],
                readers=[ratings.readers[a], ratings.readers[b]],
            )
        )
        for a, b in combinations(range(len(shared)), 2)
        if shared[a, b] >= MIN_CASES or len(shared) == 2
    ]


def _summarise(ratings: Ratings, index: int) -> ReaderSummary:
    own, scale, patients = ratings.values[:, index], ratings.quantity.scale, ratings.patients
    counts = (~np.isnan(own)).sum(axis=1)
    again = counts > 1
    summary = ReaderSummary(
        ratings.readers[index], int((counts > 0).sum()), repeated_cases=int(again.sum())
    )
    if scale:
        twice = pair_classes(own[:, 0], own[:, 1], scale, patients) if again.any() else None
        return replace(summary, intra_classes=twice)
    mine = mean_over(own, 1)
    others = mean_over(mean_over(np.delete(ratings.values, index, axis=1), 2), 1)
    return replace(
        summary,
        mean=float(np.nanmean(mine)) if summary.cases else None,
        bias=mean_of(mine - others, patients) if len(ratings.readers) > 1 else None,
        intra=icc_of(own[again], among(patients, again)) if again.any() else None,
    )
