"""How a measurement's variance divides among cases, readers and repeats."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from morphometry.agreement.intervals import (
    MIN_CASES,
    Booleans,
    Integers,
    Patients,
    among,
    design_effect,
    mean_over,
    rounding_noise,
    too_few,
)
from morphometry.agreement.median import Floats
from morphometry.agreement.reml import Fit, fit_reml

ONE_READER = "Only one reader has read these cases."
NO_VARIANCE = "Every case has the same value, so there is no variance to apportion."


class MeanSquare(NamedTuple):
    value: float
    df: float


@dataclass(frozen=True)
class Variances:
    """The components. ANOVA's can be negative, and are kept as they are; REML's stop at zero."""

    case: float
    reader: float
    interaction: float | None
    """Case×reader; None without repeats, when it is part of `error`."""
    error: float


@dataclass(frozen=True)
class Decomposition:
    """A two-way table as mean squares.

    For incomplete data these are the mean squares that the REML components imply, at the design's
    effective size (Henderson's method III), so that one set of interval formulas serves both.
    """

    method: Literal["anova", "reml"]
    mean: float
    variances: Variances
    cases: MeanSquare
    readers: MeanSquare
    residual: MeanSquare
    repeats: MeanSquare
    readers_per_case: float
    cases_per_reader: float
    repeats_per_cell: float


class OneWay(NamedTuple):
    between: MeanSquare
    within: MeanSquare
    group_size: float
    """The effective size, where groups are unequal."""


def decompose(values: Floats, patients: Patients = None) -> Decomposition | str:
    """Decompose `(cases, readers, repeats)`, NaN where not read, or say why that cannot be done."""
    counts = (~np.isnan(values)).sum(axis=2)
    rows, columns = counts.any(axis=1), counts.any(axis=0)
    values, counts = values[rows][:, columns], counts[rows][:, columns]
    patients, read = among(patients, rows), counts > 0
    (n, k), cells = counts.shape, int(read.sum())
    if k < 2:
        return ONE_READER if k else "Nothing has been read."
    if reason := too_few(n, patients):
        return reason
    groups = _linked_groups(read)
    residual_df = cells - n - k + groups
    if (read.sum(axis=1) > 1).sum() < MIN_CASES or residual_df < 2:
        return f"Too few cases were read by the same two readers: at least {MIN_CASES} are needed."

    negligible = rounding_noise(values) ** 2 * counts.sum()
    offset = float(np.nanmean(values))
    centred = values - offset
    means = mean_over(centred, 2)
    if np.nansum((means - mean_over(means, 0)) ** 2) <= negligible:
        return NO_VARIANCE
    case_means = mean_over(means, 1)
    reader_means = mean_over(means - case_means[:, None], 0)
    # Each case's part in the three sums of squares that clustering affects.
    terms = (
        case_means**2,
        np.nansum((means - case_means[:, None] - reader_means) ** 2, axis=1),
        np.nansum((centred - means[..., None]) ** 2, axis=(1, 2)),
    )
    sums = [*(float(term.sum()) for term in terms), float((reader_means**2).sum())]
    of_cases, of_residual, within, of_readers = (s if s > negligible else 0.0 for s in sums)

    repeats_df = int(counts.sum()) - cells
    m = cells / float((1 / counts[read]).sum())
    k0, n0 = (cells - k) / (n - groups), (cells - n) / (k - groups)
    balanced = bool((counts == counts[0, 0]).all())
    if balanced:
        error = within / repeats_df if repeats_df else 0.0
        cell = of_residual / residual_df
        case, reader = of_cases / (n - 1) - cell / k, of_readers / (k - 1) - cell / n
        fit = Fit(0.0, case, reader, cell - error / m, error)
        # Taken from the sums, not the components, so that an exact zero stays one.
        squares = (m * k * of_cases / (n - 1), m * n * of_readers / (k - 1), m * cell)
    else:
        if of_residual or of_readers or within:
            fit = fit_reml(means, counts, within)
        else:
            fit = Fit(float(case_means.mean()), float(case_means.var(ddof=1)), 0.0, 0.0, 0.0)
        if not within:
            fit = fit._replace(interaction=fit.error, error=0.0)
        residual = m * fit.interaction + fit.error
        squares = (m * k0 * fit.case + residual, m * n0 * fit.reader + residual, residual)

    effects = [design_effect(term, patients) for term in terms]
    return Decomposition(
        method="anova" if balanced else "reml",
        mean=offset + fit.mean,
        variances=Variances(fit.case, fit.reader, fit.interaction, fit.error)
        if repeats_df
        else Variances(fit.case, fit.reader, None, fit.interaction),
        cases=MeanSquare(squares[0], (n - groups) / effects[0]),
        readers=MeanSquare(squares[1], k - groups),
        residual=MeanSquare(squares[2], residual_df / effects[1]),
        repeats=MeanSquare(fit.error, repeats_df / effects[2]),
        readers_per_case=k0,
        cases_per_reader=n0,
        repeats_per_cell=m,
    )


def one_way(values: Floats, groups: Integers) -> OneWay:
    """One-way ANOVA of `values` by `groups`, of which there are at least two."""
    _, index, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    centred = values - values.mean()
    means = np.bincount(index, centred) / sizes
    total, count = len(values), len(sizes)
    within = float(((centred - means[index]) ** 2).sum())
    if within <= rounding_noise(values) ** 2 * total:
        within = 0.0
    return OneWay(
        MeanSquare(float(sizes @ means**2) / (count - 1), count - 1),
        MeanSquare(within / max(total - count, 1), total - count),
        float(total - sizes @ sizes / total) / (count - 1),
    )


def _linked_groups(read: Booleans) -> int:
    """Into how many groups the readers fall, such that no case is shared between groups."""
    shared = (read.T.astype(np.float64) @ read > 0).astype(np.float64)
    return len(shared) - int(np.linalg.matrix_rank(np.diag(shared.sum(axis=1)) - shared))
