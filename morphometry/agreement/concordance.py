"""The size of the differences between two sources, and their correlation."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from morphometry.agreement.components import NO_VARIANCE
from morphometry.agreement.intervals import (
    Estimate,
    Patients,
    Share,
    Z,
    design_effect,
    mean_of,
    rounding_noise,
    share_of,
    too_few,
)
from morphometry.agreement.median import Floats

INCLUSIVE = 1e-9
"""Added to a tolerance, so that 17.1 − 15.1 counts as within 2."""


@dataclass(frozen=True)
class Within:
    tolerance: float
    share: Share


@dataclass(frozen=True)
class Closeness:
    """All of these are of absolute or squared differences; the signed mean is the bias."""

    mae: Estimate
    median_error: float | None
    rmse: float | None
    within: list[Within]
    pearson: Estimate
    concordance: Estimate
    """Lin's coefficient."""
    reason: str | None = None


def closeness(
    x: Floats, y: Floats, tolerances: Sequence[float] = (), patients: Patients = None
) -> Closeness:
    """Compare complete pairs."""
    if reason := too_few(len(x), patients):
        undefined = Estimate(reason=reason)
        return Closeness(undefined, None, None, [], undefined, undefined, reason)
    errors = np.abs(x - y)
    mae = mean_of(errors, patients)
    pearson, concordance = _correlations(x, y, patients)
    return Closeness(
        mae=Estimate(mae.value, mae.ci and (max(0.0, mae.ci[0]), mae.ci[1]), reason=mae.reason),
        median_error=float(np.median(errors)),
        rmse=math.sqrt((errors**2).mean()),
        within=[Within(t, share_of(errors <= t + INCLUSIVE, patients)) for t in tolerances],
        pearson=pearson,
        concordance=concordance,
    )


def _correlations(x: Floats, y: Floats, patients: Patients) -> tuple[Estimate, Estimate]:
    """Pearson's r and Lin's (1989) coefficient, with the variance as he corrected it in 2000."""
    if min(np.ptp(x), np.ptp(y)) <= rounding_noise(x, y):
        return Estimate(reason=NO_VARIANCE), Estimate(reason=NO_VARIANCE)
    sx, sy = float(x.std()), float(y.std())
    zx, zy = (x - x.mean()) / sx, (y - y.mean()) / sy
    r = float(np.clip((zx * zy).mean(), -1, 1))
    shift = float(x.mean() - y.mean()) ** 2 / (sx * sy)
    accuracy = 2 / (sx / sy + sy / sx + shift)
    ccc = r * accuracy
    n = len(x) / design_effect(zx * zy - r * (zx**2 + zy**2) / 2, patients)
    if n <= 3 or abs(r) > 1 - 1e-12:
        reason = "There are too few cases, or too little scatter, for an interval."
        return Estimate(r, reason=reason), Estimate(ccc, reason=reason)
    variance = (
        (1 - r**2) * accuracy**2 / (1 - ccc**2)
        + 2 * ccc**2 * accuracy * (1 - ccc) * shift / (1 - ccc**2) ** 2
        - ccc**2 * accuracy**2 * shift**2 / (2 * (1 - ccc**2) ** 2)
    ) / (n - 2)
    return _fisher(r, 1 / (n - 3)), _fisher(ccc, variance)


def _fisher(value: float, variance: float) -> Estimate:
    z, half = math.atanh(value), Z * math.sqrt(variance)
    return Estimate(value, (math.tanh(z - half), math.tanh(z + half)))
