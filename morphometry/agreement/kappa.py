"""Agreement on classes. A class is always its position on the declared scale; NaN is not read."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from morphometry.agreement.components import ONE_READER
from morphometry.agreement.intervals import (
    Estimate,
    Integers,
    Interval,
    Patients,
    Share,
    Z,
    among,
    design_effect,
    independent_count,
    share_of,
    t_interval,
    too_few,
)
from morphometry.agreement.median import Floats

ONE_CLASS = "Every reading is in the same class, so agreement cannot be told from chance."


@dataclass(frozen=True)
class Kappa:
    value: float | None = None
    se: float | None = None
    ci: Interval | None = None
    reason: str | None = None


@dataclass(frozen=True)
class Accuracy:
    """How well y finds x's positive cases."""

    sensitivity: Share
    specificity: Share
    ppv: Share
    npv: Share


@dataclass(frozen=True)
class PairClasses:
    """Two sources' agreement on a scale."""

    scale: list[str]
    confusion: list[list[int]]
    """x's class by row, y's by column."""
    exact: Share
    within_one: Share
    kappa: Kappa
    linear: Kappa
    quadratic: Kappa
    accuracy: Accuracy | None
    """For a scale of two classes, of which the second is positive."""


@dataclass(frozen=True)
class PanelClasses:
    """Any number of readers' agreement on a scale, over the cases that two or more have read."""

    scale: list[str]
    cases: int
    readings: int
    exact: float | None = None
    """The share of pairs of readings that agree."""
    within_one: float | None = None
    chance: float | None = None
    fleiss: Estimate | None = None
    alpha_nominal: float | None = None
    alpha_ordinal: float | None = None
    alpha_interval: float | None = None
    """Only where the classes are numbers."""
    reason: str | None = None


def pair_classes(
    x: Floats, y: Floats, scale: Sequence[str], patients: Patients = None
) -> PairClasses:
    """Compare two sources over the cases that both have read."""
    paired = ~np.isnan(x + y)
    a, b = x[paired].astype(np.int64), y[paired].astype(np.int64)
    patients, size = among(patients, paired), len(scale)
    steps = _steps(size) / max(size - 1, 1)

    def found(given: Integers, other: Integers, target: int) -> Share:
        chosen = given == target
        return share_of(other[chosen] == target, among(patients, chosen))

    return PairClasses(
        scale=list(scale),
        confusion=np.bincount(a * size + b, minlength=size**2).reshape(size, size).tolist(),
        exact=share_of(a == b, patients),
        within_one=share_of(np.abs(a - b) <= 1, patients),
        kappa=_cohen(a, b, np.eye(size), patients),
        linear=_cohen(a, b, 1 - steps, patients),
        quadratic=_cohen(a, b, 1 - steps**2, patients),
        accuracy=Accuracy(found(a, b, 1), found(a, b, 0), found(b, a, 1), found(b, a, 0))
        if size == 2
        else None,
    )


def panel_classes(
    matrix: Floats,
    scale: Sequence[str],
    numbers: Sequence[float] | None = None,
    patients: Patients = None,
) -> PanelClasses:
    """Fleiss's (1971) kappa and Krippendorff's (2011) alpha of `(cases, readers)`.

    Unequal numbers of readers, and kappa's interval, follow Gwet (2008).
    """
    counts = np.stack([(matrix == position).sum(axis=1) for position in range(len(scale))], axis=1)
    pairable = counts.sum(axis=1) > 1
    counts, patients = counts[pairable].astype(np.float64), among(patients, pairable)
    sizes = counts.sum(axis=1)
    n, total = len(counts), int(sizes.sum())
    alone = (~np.isnan(matrix)).any(axis=0).sum() == 1
    if reason := ONE_READER if alone else too_few(n, patients):
        return PanelClasses(list(scale), n, total, reason=reason)

    def agreeing(reach: int) -> Floats:
        pairs = ((counts @ (_steps(len(scale)) <= reach)) * counts).sum(axis=1) - sizes
        share: Floats = pairs / (sizes * (sizes - 1))
        return share

    exact, margin = agreeing(0), counts.sum(axis=0)
    agreement = float(exact.mean()), float(agreeing(1).mean())
    if np.count_nonzero(margin) == 1:
        return PanelClasses(list(scale), n, total, *agreement, reason=ONE_CLASS)

    shares = counts / sizes[:, None]
    prevalence = shares.mean(axis=0)
    chance = float(prevalence @ prevalence)
    kappa = (agreement[0] - chance) / (1 - chance)
    influence = (exact - 2 * (1 - kappa) * (shares @ prevalence)) / (1 - chance)
    error = math.sqrt(influence.var(ddof=1) * design_effect(influence, patients) / n)
    low, high = t_interval(kappa, error, independent_count(n, patients) - 1)
    fleiss = Estimate(kappa, (max(low, -1.0), min(high, 1.0)))
    if error < 1e-12:
        fleiss = Estimate(kappa, reason="Every case agrees equally, so there is no interval.")

    coincidences = counts.T @ (counts / (sizes - 1)[:, None])

    def alpha(distances: Floats) -> float:
        expected = margin @ distances @ margin / (total - 1)
        return float(1 - (coincidences * distances).sum() / expected)

    def squared(positions: Floats) -> Floats:
        return np.subtract.outer(positions, positions) ** 2

    return PanelClasses(
        list(scale),
        n,
        total,
        *agreement,
        chance=chance,
        fleiss=fleiss,
        alpha_nominal=alpha(1 - np.eye(len(scale))),
        alpha_ordinal=alpha(squared(margin.cumsum() - margin / 2)),
        alpha_interval=alpha(squared(np.array(numbers, dtype=np.float64))) if numbers else None,
    )


def _steps(size: int) -> Floats:
    positions = np.arange(size, dtype=np.float64)
    return np.abs(np.subtract.outer(positions, positions))


def _cohen(a: Integers, b: Integers, weights: Floats, patients: Patients) -> Kappa:
    """Cohen's kappa, with the standard error of Fleiss, Cohen and Everitt (1969)."""
    n = len(a)
    if reason := too_few(n, patients):
        return Kappa(reason=reason)
    rows, columns = (np.bincount(side, minlength=len(weights)) / n for side in (a, b))
    chance = float(rows @ weights @ columns)
    if chance > 1 - 1e-12:
        return Kappa(reason=ONE_CLASS)
    kappa = (float(weights[a, b].mean()) - chance) / (1 - chance)
    influence = weights[a, b] - ((weights @ columns)[a] + (rows @ weights)[b]) * (1 - kappa)
    se = math.sqrt(influence.var() * design_effect(influence, patients) / n) / (1 - chance)
    if se < 1e-12:
        return Kappa(kappa, reason="Every case agrees equally, so there is no interval.")
    return Kappa(kappa, se, (max(kappa - Z * se, -1.0), min(kappa + Z * se, 1.0)))
