import math

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from morphometry.agreement.bland_altman import bland_altman, nested
from morphometry.agreement.concordance import closeness
from morphometry.agreement.intervals import mean_of
from tests.agreement.reference import cases, check


def named(result):
    got = {"n": result.cases, "n_subjects": result.cases} | vars(result)
    for theirs, ours in (("bias", "bias"), ("loa_lower", "lower"), ("loa_upper", "upper")):
        got[theirs] = got[ours]
        got[f"{theirs}_ci_low"], got[f"{theirs}_ci_high"] = got[f"{ours}_ci"]
    return got | {"slope": result.slope.value, "slope_p": result.slope.p}


def columns(case):
    return (np.array(case["data"][side], dtype=float) for side in "xy")


@cases("bland_altman", design=None)
def test_limits_match_the_reference(case):
    x, y = columns(case)
    check(case, named(bland_altman(x[:, None], y[:, None])))


@cases("bland_altman", design="replicates_constant")
def test_limits_with_repeats_match_the_reference(case):
    x, y = columns(case)
    got = named(bland_altman(x, y))
    of_means = bland_altman(x.mean(axis=1, keepdims=True), y.mean(axis=1, keepdims=True))
    got["sd_of_mean_differences"] = of_means.sd
    for side in "xy":
        got[f"var_within_{side}"] = (got[f"repeatability_{side}"] / 1.96 / math.sqrt(2)) ** 2
    check(case, got)


@cases("bland_altman", design="replicates_paired")
def test_limits_with_several_films_a_patient_match_the_reference(case):
    pairs = pd.DataFrame(case["data"]["pairs"], columns=case["data"]["columns"])
    patients, names = pd.factorize(pairs["case"])
    got = named(bland_altman(pairs[["x"]].to_numpy(), pairs[["y"]].to_numpy(), patients))
    got["var_between"], got["var_within"] = nested((pairs.x - pairs.y).to_numpy(), patients)
    check(case, got | {"n_pairs": got["n"], "n_subjects": len(names)})


@cases("ccc")
def test_concordance_matches_the_reference(case):
    x, y = columns(case)
    result = closeness(x, y, case["data"]["tolerances"])
    got = {
        "n": result.within[0].share.total,
        "ccc": result.concordance.value,
        "ci_low": result.concordance.ci[0],
        "ci_high": result.concordance.ci[1],
        "pearson_r": result.pearson.value,
        "bias_correction": result.concordance.value / result.pearson.value,
        "mae": result.mae.value,
        "rmse": result.rmse,
        "within": [
            {"tolerance": w.tolerance, "count": w.share.count, "share": w.share.value}
            for w in result.within
        ],
    }
    check(case, got)


def test_the_paired_test_is_scipys():
    a, b = np.random.default_rng(1).normal(size=(2, 15))
    expected = stats.ttest_rel(a, b)
    result = mean_of(a - b)
    assert result.p == pytest.approx(expected.pvalue)
    assert result.ci == pytest.approx(tuple(expected.confidence_interval()))


def test_a_constant_difference_has_no_interval():
    x = np.array([[1.1], [2.2], [3.3], [4.7]])
    result = bland_altman(x + 0.1, x)
    assert (result.bias, result.sd, result.bias_ci) == (pytest.approx(0.1), 0, None)
    assert result.reason
