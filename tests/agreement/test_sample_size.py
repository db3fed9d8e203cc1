import math

import pytest

from morphometry.agreement.sample_size import cases_for_test, cases_for_width
from morphometry.errors import InputError
from tests.agreement.reference import cases, check


@cases("sample_size")
def test_sample_sizes_match_the_reference(case):
    formula = cases_for_width if case["data"]["statistic"] == "ci_width" else cases_for_test
    sizes = [formula(**row) for row in case["data"]["rows"]]
    rows = [
        {"n": s.cases, "n_unrounded": s.unrounded, "n_formula": math.ceil(s.unrounded)}
        for s in sizes
    ]
    check(case, {"rows": rows})


@pytest.mark.parametrize("bad", [{"icc": 1}, {"icc": math.nan}, {"readers": 1}, {"width": 0}])
def test_an_impossible_design_is_refused(bad):
    with pytest.raises(InputError):
        cases_for_width(**{"icc": 0.8, "readers": 2, "width": 0.2} | bad)


def test_the_expected_icc_must_beat_the_acceptable_one():
    with pytest.raises(InputError, match="below the expected"):
        cases_for_test(icc_null=0.8, icc_expected=0.8, readers=2)
