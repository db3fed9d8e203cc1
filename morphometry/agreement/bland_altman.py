"""Bias and limits of agreement between two sources. A difference is always x minus y."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from morphometry.agreement.components import one_way
from morphometry.agreement.intervals import (
    Estimate,
    Integers,
    Interval,
    Patients,
    Z,
    among,
    design_effect,
    independent_count,
    mean_over,
    rounding_noise,
    t_interval,
    t_test,
    too_few,
)
from morphometry.agreement.median import Floats


@dataclass(frozen=True)
class BlandAltman:
    """The limits hold 95% of the differences between single readings."""

    cases: int
    bias: float | None = None
    bias_ci: Interval | None = None
    sd: float | None = None
    lower: float | None = None
    lower_ci: Interval | None = None
    upper: float | None = None
    upper_ci: Interval | None = None
    slope: Estimate | None = None
    """Proportional bias: the change in the difference per unit of the pair's mean."""
    intercept: float | None = None
    repeatability_x: float | None = None
    """With repeats: what 95% of the differences between two readings by x stay below."""
    repeatability_y: float | None = None
    reason: str | None = None


class NestedVariance(NamedTuple):
    between: float
    within: float


def bland_altman(x: Floats, y: Floats, patients: Patients = None) -> BlandAltman:
    """Compare two `(cases, repeats)` arrays, with NaN where a reading is missing.

    Bland and Altman (1999), whose form for repeats gives back the variance that averaging removes.
    """
    mean_x, mean_y = mean_over(x, 1), mean_over(y, 1)
    paired = ~np.isnan(mean_x + mean_y)
    n, patients = int(paired.sum()), among(patients, paired)
    if reason := too_few(n, patients):
        return BlandAltman(n, reason=reason)
    noise = rounding_noise(x, y)
    differences, means = (mean_x - mean_y)[paired], (mean_x + mean_y)[paired] / 2
    bias = float(differences.mean())
    centred = differences - bias if np.ptp(differences) > noise else np.zeros(n)
    of_means = float(centred.var(ddof=1) if patients is None else sum(nested(centred, patients)))

    variance = of_means
    its_variance = 2 * of_means**2 * design_effect(centred**2, patients) / (n - 1)
    repeatability: list[float | None] = []
    for source in (x[paired], y[paired]):
        counts = (~np.isnan(source)).sum(axis=1)
        if df := int(counts.sum()) - n:
            within = float(np.nansum((source - mean_over(source, 1)[:, None]) ** 2)) / df
            lost = (1 - float((1 / counts).mean())) * within
            variance += lost
            its_variance += 2 * lost**2 / df
        repeatability.append(Z * math.sqrt(2 * within) if df else None)

    sd, df = math.sqrt(variance), independent_count(n, patients) - 1
    if sd <= noise:
        reason = "The difference is the same in every case, so there are no intervals."
        return BlandAltman(n, bias, sd=0.0, lower=bias, upper=bias, reason=reason)
    bias_variance = float(centred.var(ddof=1)) * design_effect(centred, patients) / n
    limit_error = math.sqrt(bias_variance + Z**2 * its_variance / (4 * variance))
    slope = _slope(centred, means - means.mean(), patients, noise)
    return BlandAltman(
        cases=n,
        bias=bias,
        bias_ci=t_interval(bias, math.sqrt(bias_variance), df),
        sd=sd,
        lower=bias - Z * sd,
        lower_ci=t_interval(bias - Z * sd, limit_error, df),
        upper=bias + Z * sd,
        upper_ci=t_interval(bias + Z * sd, limit_error, df),
        slope=slope,
        intercept=None if slope.value is None else bias - slope.value * float(means.mean()),
        repeatability_x=repeatability[0],
        repeatability_y=repeatability[1],
    )


def nested(differences: Floats, patients: Integers) -> NestedVariance:
    """The variance of differences between and within patients (Bland and Altman 2007)."""
    table = one_way(differences, patients)
    between = (table.between.value - table.within.value) / table.group_size
    return NestedVariance(between, table.within.value)


def _slope(differences: Floats, means: Floats, patients: Patients, noise: float) -> Estimate:
    """Least squares, on centred values."""
    if np.ptp(means) <= noise:
        return Estimate(reason="Every pair has the same mean.")
    slope = float(differences @ means / (means @ means))
    residuals = differences - slope * means
    variance = residuals @ residuals / (len(means) - 2) / (means @ means)
    error = math.sqrt(variance * design_effect(residuals * means, patients))
    return t_test(slope, error, independent_count(len(means), patients) - 2)
