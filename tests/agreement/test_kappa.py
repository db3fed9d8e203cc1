import numpy as np

from morphometry.agreement.kappa import pair_classes, panel_classes
from tests.agreement.reference import cases, check


def positions(values, scale):
    lookup = {value: index for index, value in enumerate(scale)} | {None: np.nan}
    return np.vectorize(lookup.get, otypes=[float])(np.array(values, dtype=object))


def flat(result):
    low, high = result.ci or (None, None)
    return vars(result) | {"kappa": result.value, "ci_low": low, "ci_high": high}


def named(result):
    return {
        "n": result.exact.total,
        "observed_agreement": result.exact.value,
        "unweighted": flat(result.kappa),
        "linear": flat(result.linear),
        "quadratic": flat(result.quadratic),
        "reason": result.kappa.reason,
    }


@cases("kappa", statistic="cohen")
def test_weights_follow_the_declared_scale(case):
    scale = case["data"]["scale"]
    a, b = (positions(case["data"][side], scale) for side in "ab")
    check(case, named(pair_classes(a, b, scale)))


@cases("kappa", statistic="cohen_2x2")
def test_a_threshold_gets_sensitivity_and_specificity(case):
    counts = [case["data"][k] for k in ("both_high", "reference_only", "model_only", "both_low")]
    x, y = np.repeat([1.0, 1, 0, 0], counts), np.repeat([1.0, 0, 1, 0], counts)
    result = pair_classes(x, y, ["low", "high"])
    check(case, named(result) | {key: flat(v) for key, v in vars(result.accuracy).items()})
    assert result.confusion == [[207, 34], [20, 28]]


@cases("kappa", statistic="fleiss")
def test_fleiss_kappa_matches_the_published_one(case):
    scale = case["data"]["scale"]
    result = panel_classes(positions(case["data"]["matrix"], scale), scale)
    got = {
        "n_subjects": result.cases,
        "n_readers": result.readings / result.cases,
        "kappa": result.fleiss.value,
        "observed_agreement": result.exact,
        "chance_agreement": result.chance,
    }
    check(case, got)


@cases("kappa", statistic="krippendorff")
def test_krippendorffs_alpha_matches_the_reference(case):
    scale = case["data"]["scale"]
    result = panel_classes(positions(case["data"]["matrix"], scale), scale, scale)
    counts = {"n_pairable_subjects": result.cases, "n_pairable_values": result.readings}
    check(case, vars(result) | counts)
