import json
from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from morphometry.agreement.derivation import Observation
from morphometry.agreement.icc import icc_of
from morphometry.agreement.serialise import to_json
from morphometry.agreement.study.analysis import analyse
from morphometry.agreement.study.sources import Side
from morphometry.errors import InputError
from morphometry.protocols import load_protocol
from tests.agreement.studies import MILLIMETRE, marks, panel, reaches, read, table_of


def test_the_json_has_the_promised_keys():
    values = reaches(readers=2)
    result = json.loads(to_json(analyse(table_of([panel(row) for row in values]))))
    reach, differences = result["measurements"]["reach"], values[:, 0] - values[:, 1]
    assert (reach["cases"], reach["readers"], reach["intra"]) == (40, 2, None)
    assert {"icc", "ci", "sem", "mdc95", "method"} <= reach["inter"].keys()
    [pair] = reach["pairs"]
    assert (pair["x"], pair["y"], pair["bias"]) == ("a", "b", pytest.approx(differences.mean()))
    assert pair["upper"] - pair["lower"] == pytest.approx(2 * 1.96 * differences.std(ddof=1))
    tip = result["landmarks"]["tip"]
    assert tip["mean_radial_error"] == pytest.approx(np.abs(differences).mean() / 2, abs=1e-5)
    assert (tip["unit"], list(tip["within"])) == ("mm", ["2", "2.5", "3", "4"])
    width = result["measurements"]["width"]["inter"]
    assert (width["icc"], bool(width["reason"])) == (None, True)


def test_assisted_and_adjudicated_readings_stay_out_of_reliability():
    values = reaches()
    extra = [read("a", 50, "assisted", round=2), read("b", 50, "assisted", round=2)]
    result = analyse(table_of([[*panel(r), *extra, read("j", 9, "adjudicated")] for r in values]))
    reach = result.measurements["reach"]
    assert (reach.readings, reach.intra) == (120, None)
    assert reach.inter.icc == pytest.approx(icc_of(values).icc)
    assert result.assisted.measurements["reach"].readings == 80


def test_pixels_are_never_pooled_with_millimetres():
    values = reaches()
    result = analyse(table_of([panel(r) for r in values], spacings=[MILLIMETRE] * 30 + [None] * 10))
    sizes = {key: (m.unit, m.cases) for key, m in result.measurements.items()}
    assert (sizes["reach"], sizes["reach@px"]) == (("mm", 30), ("px", 10))
    assert sizes["opening"] == ("deg", 40)
    assert result.measurements["reach@px"].thresholds == []
    assert (result.landmarks["tip"].cases, result.landmarks["tip@px"].cases) == (30, 10)


def test_a_case_with_one_reader_adds_no_zero_error():
    result = analyse(table_of([panel([50, 52]), panel([40]), panel([45])]))
    assert (
        result.landmarks["tip"].points,
        result.landmarks["tip"].mean_radial_error,
    ) == pytest.approx((2, 1))


def test_bias_follows_the_anatomy_through_mirrored_films():
    def mirrored(observation):
        flipped = {
            key: {"points": [[500 - x, y] for x, y in mark["points"]]}
            for key, mark in observation.marks.items()
        }
        return replace(observation, marks=flipped)

    upright = panel([52, 48])
    result = analyse(table_of([upright, [mirrored(o) for o in upright]]))
    assert result.landmarks["tip"].by_reader["a"].bias == pytest.approx([2, 0])


def test_disagreement_is_traced_to_the_landmark_that_moves_the_measurement():
    def reading(name, along, across):
        own = marks(50 + along)
        own["base"] = {"points": [[100.0, 100.0 + across]]}
        return Observation(name, "blind", own)

    # The base scatters twice as far, but across the line, where it hardly changes the length.
    result = analyse(table_of([[reading("a", 1, 2), reading("b", -1, -2)]] * 5))
    tip, base = result.measurements["reach"].attribution
    assert (tip.landmark, tip.rms) == ("tip", pytest.approx(1))
    assert base.rms == pytest.approx(np.hypot(50, 2) - 50)


def test_two_measurements_of_two_sources_can_be_compared():
    values, seconds = reaches(readers=2), reaches(readers=2, seed=1)
    cases = [
        [read("a", x, seconds=slow), read("m", 10, "model", width=y, seconds=quick / 2)]
        for (x, y), (slow, quick) in zip(values, seconds, strict=True)
    ]
    sides = (Side("A", "reach"), Side("m", "width"))
    [compared] = analyse(table_of(cases), comparisons=[sides]).comparisons
    assert (compared.x, compared.y) == ("a (Reach)", "m (model) (Width)")
    assert compared.icc.icc == pytest.approx(icc_of(values).icc)
    assert compared.thresholds[0].accuracy.sensitivity.total == (values[:, 0] > 50).sum()
    expected = stats.ttest_rel(seconds[:, 0], seconds[:, 1] / 2).pvalue
    assert compared.seconds.difference.p == pytest.approx(expected, abs=0)
    widest = np.abs(values[:, 0] - values[:, 1]).argmax()
    assert (compared.outliers.count, compared.outliers.worst[0].case) == (2, f"Case {widest}")
    assert compared.outliers.trimmed.icc > compared.icc.icc


def test_rounds_can_be_compared_and_a_reader_against_the_consensus_is_flagged():
    cases = [[*panel(row), read("a", row[0] + 2, round=2)] for row in reaches(readers=2)]
    wanted = [("a, round 1", "Round 2"), ("a", "consensus")]
    sides = [(Side(x, "reach"), Side(y, "reach")) for x, y in wanted]
    rounds, flattered = analyse(table_of(cases), comparisons=sides).comparisons
    assert (rounds.bias, rounds.overlapping, flattered.overlapping) == (
        pytest.approx(-2),
        False,
        True,
    )


@pytest.mark.parametrize(
    ("x", "y", "message"),
    [
        (Side("a", "reach"), Side("b", "opening"), "one unit"),
        (Side("a", "reach"), Side("nobody", "reach"), "The sources are: Consensus"),
        (Side("a (assisted)", "reach"), Side("m", "reach"), "never scored against assisted"),
        (Side("a", "reach"), Side("a", "reach"), "different"),
    ],
)
def test_an_unsound_comparison_is_refused(x, y, message):
    table = table_of([[*panel([50, 51]), read("a", 50, "assisted"), read("m", 50, "model")]])
    with pytest.raises(InputError, match=message):
        analyse(table, comparisons=[(x, y)])


def test_subgroups_band_numbers_and_never_show_a_rare_value():
    values = reaches()
    metadata = [
        {"weight": float(at), "breed": "Beagle" if at < 20 else f"secret {at}"} for at in range(40)
    ]
    table = table_of([panel(row) for row in values], metadata=metadata)
    by_breed = analyse(table, subgroup="Breed")
    groups = by_breed.measurements["reach"].subgroups
    assert {name: group.cases for name, group in groups.items()} == {"Beagle": 20, "Other": 20}
    assert groups["Beagle"].icc.icc == pytest.approx(icc_of(values[:20]).icc)
    assert b"secret" not in to_json(by_breed)
    assert by_breed.cohort.numbers["weight"].mean == 19.5
    bands = analyse(table, subgroup="weight").measurements["reach"].subgroups
    assert (next(iter(bands)), sum(band.cases for band in bands.values())) == ("Under 10", 40)


def test_great_ages_count_as_ninety_in_the_cohort_and_the_subgroups():
    metadata = [{"age": 70.0 + at, "age (months)": 90.0 + at, "agent": 300.0} for at in range(40)]
    table = table_of([panel(row) for row in reaches()], metadata=metadata)

    stats = analyse(table, subgroup="age")

    highest = {name: each.maximum for name, each in stats.cohort.numbers.items()}
    assert highest == {"age": 90, "age (months)": 129}
    assert list(stats.measurements["reach"].subgroups)[-1] == "90 and over"
    assert table.metadata[0]["agent"] == 300


def test_outlines_and_lines_get_overlap_and_distance():
    protocol = load_protocol(
        "name: Shapes\nlandmarks:\n  - {key: bone, kind: outline}\n  - {key: edge, kind: line}\n"
    )

    def drawn(name, shift, length):
        bone = [[shift, 0], [100 + shift, 0], [100 + shift, 100], [shift, 100]]
        edge = [[shift, 0], [shift, length]]
        return Observation(name, "blind", {"bone": {"points": bone}, "edge": {"points": edge}})

    result = analyse(table_of([[drawn("a", 0, 100), drawn("b", 10, 200)]], protocol=protocol))
    assert result.landmarks["bone"].overlap.dice == pytest.approx(0.9, abs=0.005)
    assert result.landmarks["edge"].mean_radial_error == pytest.approx(5)
