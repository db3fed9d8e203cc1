import math

import pytest

from morphometry.errors import InputError
from morphometry.protocols import load_protocol, require_complete, validate_answers, validate_marks
from tests.protocols.readings import SLOPE, builtin, drawn, points

QUESTIONS = """\
name: Q
landmarks: [{key: a, required: false}]
questions:
  - {key: side, choices: [left, right], required: true}
  - {key: weight, kind: number, minimum: 0}
  - {key: remark, kind: text}
"""


def validate(marks):
    return validate_marks(builtin("tibial_slope"), marks, width=400, height=700)


def test_valid_marks_come_back_without_stray_fields():
    marks = SLOPE | {"tubercle": {"points": [], "origin": "corrected", "colour": "red"}}
    assert validate(marks) == SLOPE | {"tubercle": {"points": [], "origin": "corrected"}}


@pytest.mark.parametrize(
    ("marks", "cause"),
    [
        ([], "must be an object"),
        (points(tubercel=(1, 1)), "no landmark “tubercel”. Did you mean “tubercle”"),
        (points(tubercle=(math.nan, 1)), "not a finite number"),
        (points(tubercle=(10**400, 1)), "not a finite number"),
        (points(tubercle=("1", True)), "not a finite number"),
        (points(tubercle=(400.1, 1)), r"\(400.1, 1\) is outside the image of 400×700"),
        (points(tubercle=(1, -0.1)), "outside"),
        (points(tubercle=(1, 1, 1)), "a pair"),
        ({"tubercle": [1, 1]}, "list of points"),
        ({"tubercle": {"points": [[1, 1], [2, 2]]}}, "needs one point, not 2"),
        ({"tubercle": {"points": [[1, 1]], "origin": []}}, "origin"),
        (points(cortex_anterior=(1, 1)), "needs 2 to 5,000 points"),
        (points(circle_distal=(1, 1)), "radius"),
        ({"circle_distal": {"points": [[1, 1]], "radius": 0}}, "above zero"),
    ],
)
def test_bad_marks_are_refused_with_the_cause(marks, cause):
    with pytest.raises(InputError, match=cause):
        validate(marks)


def test_only_what_a_round_asks_for_is_required():
    require_complete(builtin("tibial_slope"), SLOPE, {}, asked=["tubercle"])
    with pytest.raises(InputError, match="visible: Distal circle"):
        require_complete(builtin("tibial_slope"), SLOPE, {}, asked=["tubercle", "circle_distal"])
    with pytest.raises(InputError, match="Proximal patella, Distal patellar"):
        require_complete(builtin("tibial_slope"), SLOPE, {})


def test_an_outline_stands_for_its_point():
    protocol = builtin("single_limb")
    with pytest.raises(InputError, match=r"visible: Tibial plafond\.$"):
        require_complete(protocol, {"femur": drawn(protocol)["femur"]}, {})


def test_answers():
    protocol = load_protocol(QUESTIONS)
    assert validate_answers(protocol, {"side": "left", "weight": 0, "remark": ""}) == {
        "side": "left",
        "weight": 0,
    }
    for answers in ({"side": "up"}, {"weight": -1}, {"weight": "1"}, {"remark": 1}, {"age": 1}):
        with pytest.raises(InputError):
            validate_answers(protocol, answers)
    with pytest.raises(InputError, match="Still to answer: Side"):
        require_complete(protocol, {}, {})
