import math
from statistics import NormalDist

import pytest

from morphometry.protocols.sensitivity import sensitivity
from tests.protocols.readings import SLOPE, TPLO, builtin, drawn, moved, points

PLATEAU_MM, AXIS_MM = math.hypot(18, 9), 120


def test_an_angle_moves_by_one_radian_over_the_length_of_the_line_that_is_moved():
    stretched = moved(TPLO, lambda x, y: (x, y / 2))
    found = sensitivity(builtin("tplo"), stretched, (0.1, 0.2), assumed_error=0.5)["tpa"]
    plateau, axis = math.degrees(1 / PLATEAU_MM), math.degrees(1 / AXIS_MM)
    assert found["per_landmark"] == pytest.approx(
        {
            "plateau_cranial": plateau,
            "plateau_caudal": plateau,
            "eminence": axis,
            "tarsal_centre": axis,
        },
        rel=1e-3,
    )
    deviation = 0.5 / math.sqrt(math.pi / 2) * math.sqrt(2) * math.hypot(plateau, axis)
    assert found["interval"] == pytest.approx(
        [26.565 - 1.96 * deviation, 26.565 + 1.96 * deviation], abs=0.3
    )


def test_the_chance_of_the_neighbouring_saw_comes_from_the_marks_own_uncertainty():
    marks = points(tuberosity=(500, 440), plateau_caudal=(500, 440))
    marks["eminence"] = {"points": [[500, 300]], "uncertainty": 5 * math.sqrt(math.pi / 2)}
    found = sensitivity(builtin("tplo"), marks, (0.1, 0.1), assumed_error=0)
    smaller = NormalDist(14, 0.5).cdf(13.5)
    assert found.keys() == {"saw_size"}
    assert found["saw_size"]["classes"] == [
        {"value": 12, "chance": pytest.approx(smaller, abs=0.03)},
        {"value": 15, "chance": pytest.approx(1 - smaller, abs=0.03)},
    ]


def test_a_cortex_that_only_just_reaches_may_give_no_value():
    marks = SLOPE | {"cortex_posterior": {"points": [[240, 150], [240, 545]]}}
    found = sensitivity(builtin("tibial_slope"), marks, assumed_error=3)
    assert found["slope_short"]["undefined"] == 0
    assert 0.3 < found["slope_long"]["undefined"] < 0.6


def test_points_from_outlines_are_the_landmarks():
    protocol = builtin("single_limb")
    outlines = {key: drawn(protocol)[key] for key in ("femur", "tibia")}
    found = sensitivity(protocol, outlines, (1, 1), assumed_error=1)["length"]["per_landmark"]
    assert found == pytest.approx({"femoral_head_top": 1, "tibial_plafond": 1}, rel=1e-3)


def test_nothing_placed():
    assert sensitivity(builtin("tplo"), {}, assumed_error=1) == {}
