"""How many cases a reliability study needs."""

import math
from statistics import NormalDist
from typing import NamedTuple

from morphometry.errors import InputError


class SampleSize(NamedTuple):
    """A number of cases, each read by every reader."""

    cases: int
    unrounded: float
    """The formula's own value, before any small-sample correction and rounding up."""


def cases_for_width(*, icc: float, readers: int, width: float) -> SampleSize:
    """Cases for a 95% interval of the given full `width` around an expected `icc`.

    Bonett (2002), Stat Med 21:1331, with its correction for two readers and an ICC from 0.7.
    """
    _check_readers(readers)
    _check_fraction("The expected ICC", icc)
    _check_fraction("The interval's width", width)
    spread = (1 - icc) * (1 + (readers - 1) * icc)
    unrounded = 8 * (1.96 * spread / width) ** 2 / (readers * (readers - 1)) + 1
    correction = 5 * icc if readers == 2 and icc >= 0.7 else 0
    return SampleSize(math.ceil(unrounded + correction), unrounded)


def cases_for_test(
    *,
    icc_null: float,
    icc_expected: float,
    readers: int,
    alpha: float = 0.05,
    sides: int = 1,
    power: float = 0.8,
) -> SampleSize:
    """Cases to show that the ICC exceeds `icc_null`, if it really is `icc_expected`.

    Walter, Eliasziw and Donner (1998), Stat Med 17:101.
    """
    _check_readers(readers)
    _check_fraction("The expected ICC", icc_expected)
    _check_fraction("The significance level", alpha)
    _check_fraction("The power", power)
    if not 0 <= icc_null <= icc_expected - 0.001:
        raise InputError("The lowest acceptable ICC must be at least 0 and below the expected ICC.")
    if sides not in (1, 2):
        raise InputError("A test has one side or two.")
    z = NormalDist().inv_cdf(1 - alpha / sides) + NormalDist().inv_cdf(power)
    null, expected = (1 + readers * icc / (1 - icc) for icc in (icc_null, icc_expected))
    unrounded = 1 + 2 * readers * z**2 / ((readers - 1) * math.log(null / expected) ** 2)
    return SampleSize(math.ceil(unrounded), unrounded)


def _check_readers(readers: int) -> None:
    if readers < 2:
        raise InputError("Reliability needs at least two readers.")


def _check_fraction(name: str, value: float) -> None:
    if not 0.0001 <= value < 1:
        raise InputError(f"{name} must lie between 0 and 1.")
