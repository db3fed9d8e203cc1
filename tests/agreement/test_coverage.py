import pytest

from benchmarks.coverage import Design, coverage


@pytest.mark.parametrize("readers", [2, 3, 10])
@pytest.mark.parametrize("bias_sd", [0.0, 1.0])
def test_each_interval_covers_its_own_question(readers, bias_sd):
    result = coverage(Design(readers, bias_sd), studies=200)
    # Three standard errors below 95% at this many studies; the benchmark gives the precise figure.
    assert result.classical_these >= 0.90
    assert result.pivotal_general >= 0.90
    if (readers, bias_sd) == (2, 1.0):
        assert result.classical_general < 0.88
