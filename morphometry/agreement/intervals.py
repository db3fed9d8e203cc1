"""95% intervals for means and shares, allowing for several films of one patient.

`patients` is always an integer per case, or None where every case is its own patient. Clustering
shrinks the sample by its design effect (Kish 1965; Rao and Scott 1992), which needs no resampling
and leaves an interval exactly as it was when no patient has two films.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtr, stdtrit

from morphometry.agreement.median import Floats

Z = 1.96
MIN_CASES = 3
TOO_FEW_CASES = f"Too few cases: at least {MIN_CASES} are needed."

Interval = tuple[float, float]
Integers = NDArray[np.int64]
Booleans = NDArray[np.bool_]
Patients = Integers | None


@dataclass(frozen=True)
class Estimate:
    """A value with its interval, or the reason why either is undefined."""

    value: float | None = None
    ci: Interval | None = None
    p: float | None = None
    """Two-sided, against zero, where a test makes sense."""
    reason: str | None = None


@dataclass(frozen=True)
class Share:
    """A proportion with its Wilson interval."""

    count: int
    total: int
    value: float | None = None
    ci: Interval | None = None
    reason: str | None = None


def among(patients: Patients, chosen: Booleans | Integers) -> Patients:
    """The patients of some of the cases, or None if no two of those share one."""
    if patients is None:
        return None
    kept = patients[chosen]
    return kept if len(np.unique(kept)) < len(kept) else None


def design_effect(contributions: Floats, patients: Patients) -> float:
    """How many times clustering inflates the variance of these per-case terms' sum; at least 1."""
    if patients is None:
        return 1.0
    centred = contributions - contributions.mean()
    totals = np.bincount(np.unique(patients, return_inverse=True)[1], centred)
    cases, clusters = len(centred), len(totals)
    if clusters < 2 or not centred.any():
        return cases / clusters
    clustered = (totals @ totals) * clusters / (clusters - 1)
    return max(1.0, float(clustered / ((centred @ centred) * cases / (cases - 1))))


def independent_count(cases: int, patients: Patients) -> int:
    """The number of patients."""
    return cases if patients is None else len(np.unique(patients))


def too_few(cases: int, patients: Patients) -> str | None:
    """Why there is not enough to estimate anything from, if so."""
    if cases < MIN_CASES:
        return TOO_FEW_CASES
    if independent_count(cases, patients) < MIN_CASES:
        return f"Too few patients: at least {MIN_CASES} are needed."
    return None


def t_interval(centre: float, error: float, df: float) -> Interval:
    half = float(stdtrit(df, 0.975)) * error
    return centre - half, centre + half


def t_test(centre: float, error: float, df: float) -> Estimate:
    """An estimate with the interval and the test that its standard error gives."""
    if error <= 1e-12 * abs(centre):
        return Estimate(centre, reason="It is the same in every case, so there is no interval.")
    p = 2 * float(stdtr(df, -abs(centre) / error))
    return Estimate(centre, t_interval(centre, error, df), p)


def mean_of(values: Floats, patients: Patients = None) -> Estimate:
    """The mean of the cases that have a value. On paired differences this is the paired t test."""
    present = ~np.isnan(values)
    values, patients = values[present], among(patients, present)
    if reason := too_few(len(values), patients):
        return Estimate(reason=reason)
    error = math.sqrt(values.var(ddof=1) * design_effect(values, patients) / len(values))
    return t_test(float(values.mean()), error, independent_count(len(values), patients) - 1)


def share_of(hits: Booleans, patients: Patients = None) -> Share:
    """The share of cases that are true (Wilson 1927, with no continuity correction)."""
    count, total = int(hits.sum()), len(hits)
    if not total:
        return Share(0, 0, reason="There is no such case.")
    share, n = count / total, total / design_effect(hits.astype(np.float64), patients)
    centre = (share + Z**2 / (2 * n)) / (1 + Z**2 / n)
    half = Z * math.sqrt(share * (1 - share) / n + Z**2 / (4 * n**2)) / (1 + Z**2 / n)
    return Share(count, total, share, (max(0.0, centre - half), min(1.0, centre + half)))


def mean_over(values: Floats, axis: int | tuple[int, ...]) -> Floats:
    """The mean of what is not NaN; NaN, and no warning, where nothing is."""
    present = ~np.isnan(values)
    with np.errstate(invalid="ignore"):
        mean: Floats = np.where(present, values, 0).sum(axis=axis) / present.sum(axis=axis)
    return mean


def median_over(values: Floats) -> Floats:
    """Each row's median of what is not NaN; NaN, and no warning, where nothing is."""
    medians = np.full(len(values), np.nan)
    filled = ~np.isnan(values).all(axis=1)
    if filled.any():
        medians[filled] = np.nanmedian(values[filled], axis=1)
    return medians


def rounding_noise(*values: Floats) -> float:
    """The size below which a difference between these values is floating-point residue."""
    return 1e-12 * max(float(np.nanmax(np.abs(some), initial=0)) for some in values)
