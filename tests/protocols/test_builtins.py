import json
import math

import pytest

from morphometry.protocols import (
    BUILTIN_NAMES,
    builtin_source,
    evaluate,
    load_protocol,
    schematic,
    with_derived,
)
from tests.protocols.readings import SLOPE, TPLO, builtin, drawn, notes, points, values, warnings
from tests.public_data import public

TENTH = (0.1, 0.1)


def swapped(marks, a, b):
    return marks | {a: marks[b], b: marks[a]}


@pytest.mark.parametrize("name", BUILTIN_NAMES)
def test_the_schematic_is_a_plausible_reading_with_every_value(name):
    protocol = builtin(name)
    result = evaluate(protocol, drawn(protocol), (1, 1))
    assert schematic(protocol)["marks"].keys() == protocol.inputs_by_key.keys()
    assert all(entry.definition for entry in protocol.inputs)
    assert all(value["text"] for value in result["values"])
    assert result["warnings"] == result["exclusions"] == []
    assert json.loads(json.dumps(result, allow_nan=False)) == result


def test_tplo_worked_example():
    assert values(builtin("tplo"), TPLO, TENTH) == {
        "tpa": pytest.approx(26.565, abs=5e-4),
        "saw_size": 15,
        "rotation": pytest.approx(5.61, abs=5e-3),
    }


def test_tplo_worked_distances():
    extra = "".join(
        f"  - {{key: d{n}, value: 'distance(eminence, point_{n})'}}\n" for n in (30, 33)
    )
    source = builtin("tplo").source.replace("measurements:\n", "measurements:\n" + extra)
    found = values(load_protocol(source), TPLO, TENTH)
    assert (found["d30"], found["d33"]) == pytest.approx((15.00, 14.23), abs=5e-3)


def test_tplo_draws_the_saw_and_the_chord_of_the_rotation():
    shapes = {c["key"]: c for c in evaluate(builtin("tplo"), TPLO, TENTH)["constructions"]}
    assert (shapes["saw"]["points"], shapes["saw"]["radius"]) == ([[500, 300]], pytest.approx(150))
    start, end = shapes["rotation_chord"]["points"]
    assert math.dist(start, end) == pytest.approx(56.1, abs=0.05)
    assert end[0] > start[0], "the fragment's lower edge moves caudally"


def test_without_a_scale_the_angle_stays_and_the_saw_is_undefined():
    assert values(builtin("tplo"), TPLO) == {
        "tpa": pytest.approx(26.565, abs=5e-4),
        "saw_size": None,
        "rotation": None,
    }
    assert "no scale" in notes(builtin("tplo"), TPLO)["rotation"]


@pytest.mark.parametrize(("radius", "saw"), [(13.5, 12), (13.51, 15), (11, 10), (2, 8), (90, 33)])
def test_the_saw_is_the_nearest_and_the_smaller_on_a_tie(radius, saw):
    marks = TPLO | points(tuberosity=(500, 400), plateau_caudal=(500, 400))
    assert values(builtin("tplo"), marks, (radius / 100, radius / 100))["saw_size"] == saw


def test_a_study_sets_its_own_saws_and_target():
    protocol = builtin("tplo", saw_sizes=[21, 14], target_tpa=6.565)
    assert protocol.measurements_by_key["saw_size"].classes == (14, 21)
    assert values(protocol, TPLO, TENTH)["rotation"] == pytest.approx(
        28 * math.sin(math.radians(10)), 1e-4
    )


def test_swapped_points_change_the_sign_and_warn():
    plateau = swapped(TPLO, "plateau_cranial", "plateau_caudal")
    assert values(builtin("tplo"), plateau)["tpa"] == pytest.approx(-26.565, abs=5e-4)
    assert warnings(builtin("tplo"), plateau) == {"plateau_direction", "tpa_range"}
    assert "axis_direction" in warnings(builtin("tplo"), swapped(TPLO, "eminence", "tarsal_centre"))


def test_a_blind_reader_gets_constructions_and_only_warnings_that_reveal_no_value():
    marks = swapped(TPLO, "plateau_cranial", "plateau_caudal")
    result = evaluate(builtin("tplo"), marks, (1, 1), blind=True)
    assert result["values"] == []
    assert result["constructions"]
    assert [warning["key"] for warning in result["warnings"]] == ["plateau_direction"]


def test_a_blind_reader_sees_nothing_that_is_drawn_from_a_measurement():
    drawn, drawn_blind = (
        {
            c["key"]
            for c in evaluate(builtin("tplo"), TPLO, (0.1, 0.1), blind=blind)["constructions"]
        }
        for blind in (False, True)
    )
    assert drawn_blind == {"axis", "plateau", "reference"}
    assert drawn - drawn_blind == {"saw", "rotation_from", "rotation_to", "rotation_chord"}


def test_slope_worked_example():
    result = evaluate(builtin("tibial_slope"), SLOPE)
    found = values(builtin("tibial_slope"), SLOPE)
    assert (found["slope_short"], found["slope_long"]) == pytest.approx((11.310, 11.310), abs=5e-4)
    drop = next(c for c in result["constructions"] if c["key"] == "drop")
    assert math.dist(*drop["points"]) == pytest.approx(101.98, abs=5e-3)


def test_slope_by_circles_calibrated_levels_and_insall_salvati():
    marks = (
        SLOPE
        | points(patella_proximal=(80, 40), patella_distal_pole=(80, 104))
        | {
            "circle_proximal": {"points": [[180, 250]], "radius": 60},
            "circle_distal": {"points": [[170, 650]], "radius": 55},
        }
    )
    found = values(builtin("tibial_slope"), marks, (0.3, 0.3))
    assert found["slope_circles"] == pytest.approx(
        math.degrees(math.atan(0.2) - math.atan(10 / 400))
    )
    assert found["slope_calibrated"] == pytest.approx(11.310, abs=5e-4)
    assert found["insall_salvati"] == pytest.approx(1.5)


def test_a_cortex_that_ends_early_is_not_extrapolated():
    protocol = builtin("tibial_slope")
    short = SLOPE | {"cortex_posterior": {"points": [[240, 150], [240, 500]]}}
    assert values(protocol, short)["slope_short"] == pytest.approx(11.310, abs=5e-4)
    assert notes(protocol, short)["slope_long"] == "Posterior cortex does not reach the level 4A"
    assert evaluate(protocol, short)["exclusions"] == []
    shorter = SLOPE | {"cortex_posterior": {"points": [[240, 150], [240, 430]]}}
    assert values(protocol, shorter)["slope_short"] is None
    assert [e["key"] for e in evaluate(protocol, shorter)["exclusions"]] == ["short_tibia"]


def test_a_slope_above_twelve_degrees_is_flagged():
    steep = SLOPE | points(plateau_posterior=(300, 145))
    assert values(builtin("tibial_slope"), SLOPE, field="flags")["slope_short"] == []
    assert values(builtin("tibial_slope"), steep, field="flags")["slope_short"] == [
        "Increased slope"
    ]


OUTLINES = {
    "femur": {"points": [[40, 10], [60, 10], [70, 400], [20, 400], [10, 30]]},
    "tibia": {"points": [[0, 420], [90, 420], [70, 790],
                         [70, 820], [62, 820], [60, 800], [30, 800], [30, 700]]},
}  # fmt: skip


def test_key_points_are_the_middle_of_a_flat_top_and_the_plafond_above_the_malleolus():
    found = with_derived(builtin("single_limb"), OUTLINES)
    assert found["femoral_head_top"]["points"] == [[50, 10]]
    # The medial edge crosses the band's top, y = 780, at x = 70 + 20 × 10/370.
    assert found["tibial_plafond"]["points"] == [pytest.approx([(30 + 70 + 200 / 370) / 2, 800])]
    assert values(builtin("single_limb"), OUTLINES)["length"] == pytest.approx(790, abs=1e-3)
    assert values(builtin("single_limb"), OUTLINES, field="unit")["length"] == "px"


def test_a_placed_or_invisible_point_overrides_its_outline():
    protocol = builtin("single_limb")
    assert values(protocol, OUTLINES | points(tibial_plafond=(50, 810)))["length"] == 800
    hidden = OUTLINES | {"tibial_plafond": {"points": []}}
    assert notes(protocol, hidden)["length"] == "Tibial plafond is not visible"


def test_discrepancy_is_right_minus_left_and_valgus_is_positive_on_both_sides():
    marks = points(
        femoral_head_top_right=(100, 0),
        hip_centre_right=(100, 20),
        knee_centre_right=(110, 420),
        tibial_plafond_right=(100, 820),
        femoral_head_top_left=(300, 8),
        hip_centre_left=(300, 20),
        knee_centre_left=(310, 420),
        tibial_plafond_left=(300, 820),
    )
    found = values(builtin("limb_length"), marks, (1, 1))
    bend = 2 * math.degrees(math.atan(10 / 400))
    assert (found["discrepancy"], found["hka_right"], found["hka_left"]) == pytest.approx(
        (8, bend, -bend)
    )


def test_one_leg_takes_its_lateral_side_from_the_fibula():
    marks = points(hip_centre=(100, 20), knee_centre=(160, 420), tibial_plafond=(100, 820))
    protocol = builtin("single_limb")
    assert values(protocol, marks | points(fibular_head=(125, 470)))["hka"] == pytest.approx(
        17.06, abs=0.01
    )
    assert values(protocol, marks | points(fibular_head=(195, 470)))["hka"] == pytest.approx(
        -17.06, abs=0.01
    )


def test_sided_inputs_swap_in_a_mirror():
    assert builtin("limb_length").mirror_keys["femur_left"] == "femur_right"
    assert builtin("tplo").mirror_keys["eminence"] == "eminence"


@pytest.mark.parametrize(("snb", "skeletal_class"), [(83, "III"), (80, "I"), (77, "II")])
def test_cephalometric_angles_and_class(snb, skeletal_class):
    def from_nasion(degrees, length):
        angle = math.radians(degrees)
        return 1000 - length * math.cos(angle), length * math.sin(angle)

    marks = points(
        sella=(300, 0),
        nasion=(1000, 0),
        subspinale=from_nasion(82, 600),
        supramentale=from_nasion(snb, 1000),
        porion=(100, 200),
        orbitale=(800, 200),
        gonion=(400, 900),
        menton=(1000, 1200),
    )
    assert values(builtin("cephalometric"), marks, TENTH) == pytest.approx(
        {
            "sna": 82,
            "snb": snb,
            "anb": 82 - snb,
            "fma": math.degrees(math.atan(0.5)),
            "anterior_face_height": 120,
            "skeletal_class": skeletal_class,
        }
    )


def test_the_public_long_legs_give_points_at_the_ends_of_their_bones():
    files = sorted(public("data/long_legs").glob("*/*.json"))
    assert len(files) == 225
    for file in files:
        marks = {
            s["label"]: {"points": s["points"]} for s in json.loads(file.read_text())["shapes"]
        }
        found = with_derived(builtin("single_limb"), marks)
        lowest = max(y for _, y in marks["tibia"]["points"])
        assert found["femoral_head_top"]["points"][0][1] == min(
            y for _, y in marks["femur"]["points"]
        )
        assert 0 <= lowest - found["tibial_plafond"]["points"][0][1] < 25, file.name


@pytest.mark.parametrize("name", BUILTIN_NAMES)
def test_labels_can_be_listed_with_commas_between_them(name):
    protocol = load_protocol(builtin_source(name))
    assert [e.label for e in (*protocol.inputs, *protocol.measurements) if "," in e.label] == []
