"""Intraclass correlations, their intervals, and the errors of measurement that go with them."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import TypeVar

import numpy as np
from scipy.special import chdtri, fdtrc, fdtri, ndtr, ndtri

from morphometry.agreement.components import Decomposition, MeanSquare, decompose, one_way
from morphometry.agreement.intervals import Interval, Patients, Z
from morphometry.agreement.median import Floats

NO_DISAGREEMENT = "There is no disagreement at all, so there is no test and no interval."
NO_INTERVAL = "The cases differ too little for an interval to be computed."
GRADES = ((0.905, "excellent"), (0.745, "good"), (0.495, "moderate"), (-math.inf, "poor"))
"""Where each begins once a limit is rounded as it is printed; excellent is above 0.90."""
PIVOT_DRAWS = 20_000

Number = TypeVar("Number", float, Floats)


@dataclass(frozen=True)
class Reliability:
    """An ICC: two-way random effects, absolute agreement, single rater."""

    icc: float | None = None
    ci: Interval | None = None
    """The classical F-based interval, which speaks of these readers."""
    ci_general: Interval | None = None
    """The generalised pivotal interval, which speaks of readers in general."""
    sem: float | None = None
    mdc95: float | None = None
    method: str | None = None
    grade: str | None = None
    """Koo and Li's (2016) word for `ci`, or its two words where it spans grades."""
    reason: str | None = None


@dataclass(frozen=True)
class Form:
    """One of Shrout and Fleiss's (1979) six forms, with its test against an ICC of zero."""

    name: str
    description: str
    icc: float | None = None
    ci: Interval | None = None
    f: float | None = None
    df1: float | None = None
    df2: float | None = None
    p: float | None = None
    reason: str | None = None


def icc_of(matrix: Floats, patients: Patients = None) -> Reliability:
    """The ICC of `(cases, readers)`, with NaN where a reader skipped a case."""
    return inter_rater(decompose(matrix[..., None], patients))


def inter_rater(table: Decomposition | str) -> Reliability:
    """The share of the variance that is between cases.

    The classical interval is Fleiss and Shrout's (1978), which Eliasziw and others (1994) extend to
    repeats; the pivotal one is Tian and Cappelleri's (2004).
    """
    if isinstance(table, str):
        return Reliability(reason=table)
    squares = (table.cases, table.readers, table.residual, table.repeats)
    k, n, m = table.readers_per_case, table.cases_per_reader, table.repeats_per_cell
    noise_weights = (1 / (n * m), (1 - 1 / n) / m, 1 - 1 / m)

    def ratio(cases: Number, readers: Number, residual: Number, repeats: Number) -> Number:
        signal = (cases - residual) / (k * m)
        a, b, c = noise_weights
        return signal / (signal + a * readers + b * residual + c * repeats)

    between, *rest = (square.value for square in squares)
    noise = float(np.dot(noise_weights, rest))
    if noise == 0:
        return _reliability(table, 1.0, 0.0, reason=NO_DISAGREEMENT)
    icc = ratio(between, *rest)
    weights = (between - table.residual.value) / noise * np.array(noise_weights) + (0, 1, 0)
    df = _satterthwaite(weights.tolist(), squares[1:])
    ci = _f_interval(lambda factor: ratio(between * factor, *rest), table.cases.df, df)
    return _reliability(table, icc, noise, ci, _central(ratio(*_pivots(squares))))


def intra_rater(table: Decomposition) -> Reliability:
    """The share of the variance that stays the same when a reader reads a case again."""
    squares = (table.cases, table.readers, table.residual, table.repeats)
    k, n, m = table.readers_per_case, table.cases_per_reader, table.repeats_per_cell
    weights = [1 / (k * m), 1 / (n * m), (1 - 1 / k - 1 / n) / m]

    def ratio(cell: Number, error: Number) -> Number:
        return (cell - error / m) / (cell + error * (1 - 1 / m))

    error = table.repeats.value
    if error == 0:
        return _reliability(table, 1.0, 0.0, reason=NO_DISAGREEMENT)
    cell = float(np.dot(weights, [square.value for square in squares[:3]]))
    df = _satterthwaite(weights, squares[:3])
    ci = _f_interval(lambda factor: ratio(cell * factor, error), df, table.repeats.df)
    *drawn, drawn_error = _pivots(squares)
    general = _central(ratio(np.dot(weights, drawn), drawn_error))
    return _reliability(table, ratio(cell, error), error, ci, general)


def six_forms(matrix: Floats, patients: Patients = None) -> list[Form]:
    """All six ICCs of `(cases, readers)`. An average is over a typical case's readers."""
    table = decompose(matrix[..., None], patients)
    models = (
        "one-way random, absolute agreement",
        "two-way random, absolute agreement",
        "two-way mixed, consistency",
    )
    names = [
        (f"ICC({number},{size})", f"{model}, {rater}")
        for size, rater in (("1", "single rater"), ("k", "average of raters"))
        for number, model in enumerate(models, start=1)
    ]
    rows = np.nonzero(~np.isnan(matrix))[0]
    if isinstance(table, str):
        n, readers = len(np.unique(rows)), int((~np.isnan(matrix)).any(axis=0).sum())
        dfs = [len(rows) - n, *[len(rows) - n - readers + 1] * 2] * 2
        return [
            Form(*name, df1=max(n - 1, 0), df2=max(df, 0), reason=table)
            for name, df in zip(names, dfs, strict=True)
        ]

    by_case = one_way(matrix[~np.isnan(matrix)], rows)
    k = by_case.group_size
    tests = [
        (
            MeanSquare(by_case.between.value, table.cases.df),
            MeanSquare(by_case.within.value, table.readers.df + table.residual.df),
        ),
        (table.cases, table.residual),
        (table.cases, table.residual),
    ]
    absolute = inter_rater(table)
    singles = [
        _from_f(*tests[0], k),
        (absolute.icc, absolute.ci),
        _from_f(*tests[2], table.readers_per_case),
    ]
    averages = [(_step_up(icc, k), _stepped_up(ci, k)) for icc, ci in singles]
    forms = []
    for name, (icc, ci), (top, bottom) in zip(names, singles + averages, tests * 2, strict=True):
        f = top.value / bottom.value if bottom.value else None
        p = None if f is None else float(fdtrc(top.df, bottom.df, f))
        reason = NO_DISAGREEMENT if f is None else None if ci else NO_INTERVAL
        forms.append(Form(*name, icc, ci, f, top.df, bottom.df, p, reason))
    return forms


def grade(ci: Interval) -> str:
    """Koo and Li's (2016) grade of an interval."""
    low, high = (next(word for at, word in GRADES if limit >= at) for limit in ci)
    return low if low == high else f"{low} to {high}"


def _reliability(
    table: Decomposition,
    icc: float,
    noise: float,
    ci: Interval | None = None,
    general: Interval | None = None,
    reason: str | None = None,
) -> Reliability:
    sem = math.sqrt(noise)
    return Reliability(
        icc=icc,
        ci=ci,
        ci_general=general,
        sem=sem,
        mdc95=Z * math.sqrt(2) * sem,
        method=table.method,
        grade=grade(ci) if ci else None,
        reason=None if ci else reason or NO_INTERVAL,
    )


def _satterthwaite(weights: Sequence[float], squares: Sequence[MeanSquare]) -> float:
    terms = [(w * s.value, s.df) for w, s in zip(weights, squares, strict=True) if s.df]
    spread = sum(term**2 / df for term, df in terms)
    return sum(term for term, _ in terms) ** 2 / spread if spread else 0.0


def _f_interval(icc_at: Callable[[float], float], df1: float, df2: float) -> Interval | None:
    """The limits, given the ICC as a function of a factor on the F ratio's numerator."""
    upper, lower = float(fdtri(df1, df2, 0.975)), float(fdtri(df1, df2, 0.025))
    if not 0 < lower < 1 < upper < math.inf:
        return None
    return icc_at(1 / upper), icc_at(1 / lower)


def _pivots(squares: Sequence[MeanSquare]) -> list[Floats]:
    """Plausible expected mean squares."""
    return [square.value * _factors(square.df, seed) for seed, square in enumerate(squares)]


@lru_cache(maxsize=32)
def _factors(df: float, seed: int) -> Floats:
    """`df` over chi-square, at evenly spaced probabilities in a seeded order.

    With two readers the lower limit hangs on one far tail, where plain random draws would leave
    the second decimal to chance. Pairs of readers share their `df`, hence the cache.
    """
    if not df:
        return np.zeros(PIVOT_DRAWS)
    knots = np.linspace(-4.2, 4.2, 169)
    logarithms = np.log(chdtri(df, ndtr(knots)))
    scores = ndtri((np.arange(PIVOT_DRAWS) + 0.5) / PIVOT_DRAWS)
    return np.random.default_rng(seed).permutation(
        df / np.exp(np.interp(scores, knots, logarithms))
    )


def _central(draws: Floats) -> Interval:
    low, high = np.percentile(draws, [2.5, 97.5]).tolist()
    return low, high


def _from_f(top: MeanSquare, bottom: MeanSquare, k: float) -> tuple[float | None, Interval | None]:
    def icc_at(factor: float) -> float:
        return (top.value * factor - bottom.value) / (top.value * factor + (k - 1) * bottom.value)

    return icc_at(1), _f_interval(icc_at, top.df, bottom.df) if bottom.value else None


def _step_up(icc: float | None, k: float) -> float | None:
    """Spearman and Brown's reliability of the mean of `k`, which has a pole below zero."""
    if icc is None or 1 + (k - 1) * icc <= 1e-9:
        return None
    return k * icc / (1 + (k - 1) * icc)


def _stepped_up(ci: Interval | None, k: float) -> Interval | None:
    low, high = (_step_up(limit, k) for limit in ci or (None, None))
    return None if low is None or high is None else (low, high)
