import numpy as np
import pandas as pd
import pytest

from morphometry.agreement.components import decompose
from morphometry.agreement.icc import grade, icc_of, inter_rater, intra_rater, six_forms
from tests.agreement.reference import cases, check


def fitted(values):
    """Everything that the reference names, from `(cases, readers, repeats)`."""
    table = decompose(values)
    inter, v = inter_rater(table), table.variances
    variances = {
        "var_subject": v.case,
        "var_reader": v.reader,
        "var_subject_reader": v.interaction,
        "var_error": v.error,
    }
    got = variances | {
        "method": table.method,
        "n_subjects": len(values),
        "n_readers": values.shape[1],
        "n_observations": np.count_nonzero(~np.isnan(values)),
        "mean": table.mean,
        "ms_subject": table.cases.value,
        "ms_reader": table.readers.value,
        "ms_error": table.residual.value,
        "icc_a_1": inter.icc,
        "sem": inter.sem,
        "mdc95": inter.mdc95,
        "at_boundary": [name for name, value in variances.items() if value == 0],
        "reason": inter.reason,
    }
    return table, got


def simulated(cases=30, readers=3, seed=0):
    random = np.random.default_rng(seed)
    return random.normal(0, 3, (cases, 1)) + random.normal(size=(cases, readers))


@cases("icc")
def test_the_six_forms_match_the_reference(case):
    matrix = np.array(case["data"]["matrix"], dtype=float)
    if case["expected"]["var_subject"] is None:
        result = icc_of(matrix)
        assert (result.icc, result.sem, result.mdc95) == (None, None, None)
        got = {key: value for key, value in case["expected"].items() if "icc" not in key}
        got["reason"] = result.reason
    else:
        _, got = fitted(matrix[..., None])
    for form in six_forms(matrix):
        low, high = form.ci or (None, None)
        got[f"icc_{form.name[4]}_{form.name[6]}"] = vars(form) | {
            "value": form.icc, "F": form.f, "ci_low": low, "ci_high": high,
        }  # fmt: skip
    check(case, got)


@cases("reml")
def test_missing_cells_match_lme4(case):
    check(case, fitted(np.array(case["data"]["matrix"], dtype=float)[..., None])[1])


@cases("replicates")
def test_repeats_match_the_reference(case):
    long = pd.DataFrame(case["data"]["long"])
    index = [pd.factorize(long[column])[0] for column in range(3)]
    values = np.full([codes.max() + 1 for codes in index], np.nan)
    values[*index] = long[3]
    table, got = fitted(values)
    got |= {"ms_subject_reader": table.residual.value, "ms_error": table.repeats.value}
    for name, result in (("inter", inter_rater(table)), ("intra", intra_rater(table))):
        got |= {f"{key}_{name}": value for key, value in vars(result).items()}
        assert result.ci[0] < result.icc < result.ci[1]
    check(case, got)


@pytest.mark.parametrize(
    "matrix",
    [
        [[1], [2], [3]],
        [[1, 2], [3, 5]],
        [[1, 2], [1, 2], [1, 2]],
        [[1, None], [None, 2], [3, None], [None, 5]],
    ],
    ids=["one reader", "two cases", "cases all alike", "no overlap"],
)
def test_a_design_that_cannot_give_an_icc_says_why(matrix):
    result = icc_of(np.array(matrix, dtype=float))
    assert (result.icc, result.ci, result.sem) == (None, None, None)
    assert result.reason


def test_one_missing_cell_barely_moves_the_interval():
    matrix = simulated(100) + np.array([0, 1, -1])
    whole = icc_of(matrix)
    matrix[0, 0] = np.nan
    holed = icc_of(matrix)
    assert (whole.method, holed.method) == ("anova", "reml")
    assert holed.ci == pytest.approx(whole.ci, abs=0.005)


def test_readers_an_exact_constant_apart_survive_a_missing_cell():
    matrix = np.arange(10.0)[:, None] + np.array([0, 2])
    matrix[3, 1] = np.nan
    case_variance = np.var(np.arange(10), ddof=1)
    assert icc_of(matrix).icc == pytest.approx(case_variance / (case_variance + 2), abs=1e-3)


def test_a_second_copy_of_each_patients_film_does_not_narrow_the_interval():
    matrix = simulated(60)
    doubled = np.repeat(matrix, 2, axis=0)
    width = np.ptp(icc_of(matrix).ci)
    assert np.ptp(icc_of(doubled).ci) < 0.8 * width
    assert np.ptp(icc_of(doubled, np.arange(120) // 2).ci) == pytest.approx(width, rel=0.1)


def test_the_interval_is_what_is_graded():
    assert grade((0.76, 0.89)) == "good"
    assert grade((0.45, 0.93)) == "poor to excellent"
