"""Everything that is said of two sources of one quantity."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from morphometry.agreement.bland_altman import BlandAltman, bland_altman
from morphometry.agreement.concordance import Closeness, closeness
from morphometry.agreement.icc import Reliability, icc_of
from morphometry.agreement.intervals import Booleans, Estimate, mean_of
from morphometry.agreement.kappa import PairClasses, pair_classes
from morphometry.agreement.median import Floats
from morphometry.agreement.ratings import Ratings
from morphometry.agreement.serialise import NOT_IN_JSON

TRIMMED_SHARE = 0.05
LISTED_OUTLIERS = 20
CLASSES_HAVE_NO_ICC = "This measurement is a class, so its agreement is given as kappa."


@dataclass(frozen=True)
class Outlier:
    case: str
    values: dict[str, float]
    range: float


@dataclass(frozen=True)
class Outliers:
    """The cases of widest disagreement. They stay in every figure but `trimmed`."""

    count: int
    """How many make up the worst 5%."""
    worst: list[Outlier]
    trimmed: Reliability | None
    """A sensitivity analysis only: the ICC without them."""


@dataclass(frozen=True)
class PairedTime:
    cases: int
    mean_x: float
    mean_y: float
    difference: Estimate


@dataclass(frozen=True)
class Comparison:
    """Differences are x minus y. The limits use every repeat, and the rest the first readings."""

    x: str
    y: str
    cases: int
    unit: str
    ratings: Ratings = field(metadata=NOT_IN_JSON)
    bias: float | None = None
    lower: float | None = None
    upper: float | None = None
    bland_altman: BlandAltman | None = None
    icc: Reliability = field(default_factory=lambda: Reliability(reason=CLASSES_HAVE_NO_ICC))
    closeness: Closeness | None = None
    classes: PairClasses | None = None
    thresholds: list[PairClasses] = field(default_factory=list)
    """With x as the reference."""
    outliers: Outliers | None = None
    seconds: PairedTime | None = None
    reason: str | None = None


def compare(pair: Ratings, seconds: tuple[Floats, Floats] | None = None) -> Comparison:
    """Compare the two readers of `pair`, on the cases that both have a value for."""
    both = ~np.isnan(pair.first.sum(axis=1))
    pair = pair.only(both)
    quantity, patients, (x, y) = pair.quantity, pair.patients, pair.first.T
    names = pair.readers[0], pair.readers[1]

    time = None
    if seconds and (timed := ~np.isnan(gap := (seconds[0] - seconds[1])[both])).any():
        mean_x, mean_y = (float(side[both][timed].mean()) for side in seconds)
        time = PairedTime(int(timed.sum()), mean_x, mean_y, mean_of(gap, patients))

    if quantity.scale:
        classes = pair_classes(x, y, quantity.scale, patients)
        reason = CLASSES_HAVE_NO_ICC
        return Comparison(
            *names, len(x), quantity.unit, pair, classes=classes, seconds=time, reason=reason
        )
    limits = bland_altman(pair.values[:, 0], pair.values[:, 1], patients)
    return Comparison(
        *names,
        cases=len(x),
        unit=quantity.unit,
        ratings=pair,
        bias=limits.bias,
        lower=limits.lower,
        upper=limits.upper,
        bland_altman=limits,
        icc=icc_of(pair.first, patients),
        closeness=closeness(x, y, quantity.tolerances, patients),
        thresholds=[
            pair_classes(cut.passed_by(x), cut.passed_by(y), quantity.sides(cut), patients)
            for cut in quantity.cutoffs
        ],
        outliers=outliers_of(pair),
        seconds=time,
        reason=limits.reason,
    )


def outliers_of(ratings: Ratings) -> Outliers:
    """Rank cases by the range of their readers' first values."""
    first = ratings.first
    ranges = np.zeros(len(first))
    if first.size:
        ranges = np.nanmax(first, axis=1) - np.nanmin(first, axis=1)
    shared = int(ratings.shared.sum())
    count = min(math.ceil(TRIMMED_SHARE * shared), int(np.count_nonzero(ranges)))
    worst = np.argsort(-ranges.round(9), kind="stable")[:count]
    kept: Booleans = np.ones(len(first), dtype=np.bool_)
    kept[worst] = False
    rest = ratings.only(kept)
    return Outliers(
        count=count,
        worst=[
            Outlier(ratings.cases[row], _named(ratings.readers, first[row]), float(ranges[row]))
            for row in worst[:LISTED_OUTLIERS].tolist()
        ],
        trimmed=icc_of(rest.first, rest.patients) if count and shared >= 20 else None,
    )


def _named(readers: Sequence[str], values: Floats) -> dict[str, float]:
    return {r: v for r, v in zip(readers, values.tolist(), strict=True) if not math.isnan(v)}
