import math

import pytest

from morphometry.protocols import evaluate, load_protocol
from morphometry.protocols.functions import FUNCTIONS
from tests.protocols.readings import notes, points, values

HEAD = """\
name: Test
landmarks: [{key: o}, {key: x}, {key: y}, {key: far}, {key: same}, {key: gone}, {key: hidden},
  {key: path, kind: line}, {key: box, kind: outline}, {key: ring, kind: circle}]
questions:
  - {key: fused, choices: [yes, no]}
  - {key: weight, kind: number, unit: kg}
  - {key: remark, kind: text}
parameters: [{key: sizes, value: [2, 1, 8], unit: mm}]
measurements:
  - key: result
    value: >-
      """
MARKS = points(o=(0, 0), x=(4, 0), y=(0, 3), far=(8, 0), same=(0, 0)) | {
    "hidden": {"points": []},
    "path": {"points": [[1, -1], [1, 2], [5, 2]]},
    "box": {"points": [[1, 1], [5, 1], [5, 3], [1, 3]]},
    "ring": {"points": [[4, 3]], "radius": 2},
}
ANSWERS = {"fused": "no", "weight": 20}
SMALL_ANGLE = math.degrees(math.atan(3 / 4))

CASES = {
    "distance(x, y)": 5,
    "distance(o, line(x, y))": 2.4,
    "offset(o, line(x, y), far)": -2.4,
    "position(o, line(x, far))": -4,
    "reach(path, line(o, x), y)": 2,
    "length(path)": 7,
    "length(box)": 12,
    "area(box)": 8,
    "sqrt(area(box) * 2)": 4,
    "radius(ring) + distance(centre(ring), o)": 7,
    "distance(centre(box), o)": math.hypot(3, 2),
    "angle(o, x, y)": SMALL_ANGLE,
    "angle(line(o, x), line(x, y))": SMALL_ANGLE,
    "angle(line(o, x), line(path))": SMALL_ANGLE,
    "directed_angle(line(o, x), line(x, y))": 180 - SMALL_ANGLE,
    "slope(line(x, y), line(o, y))": SMALL_ANGLE,
    "bend(x, o, y, far)": -90,
    "distance(midpoint(x, y), o)": 2.5,
    "distance(along(x, y, 0.2), x) + distance(along(x, y, 2 mm), x)": 3,
    "distance(project(o, line(x, y)), y)": 1.8,
    "distance(intersect(line(o, x), perpendicular(line(x, y), y)), o)": 2.25,
    "distance(intersect(parallel(line(o, x), 1 mm, y), path), o)": math.sqrt(2),
    "distance(x, parallel(line(o, x), y))": 3,
    "distance(turn(x, o, 90°, y), y)": 1,
    "radius(circle_through(o, x, y)) + distance(centre(circle_through(o, x, y)), x)": 5,
    "radius(circle(o, 3))": 3,
    "distance(top(box), bottom_centre(box, 0.1))": 2,
    "nearest(distance(x, y), sizes)": 2,
    "nearest(angle(o, x, y), [30, 45])": 30,
    "min(sizes) + max(sizes)": 9,
    "min(1, 2) + max(1, 2) + abs(-3)": 6,
    "sin(30 deg) + cos(60) + tan(45 deg)": 2,
    "2 × 3 – 8 ÷ 4 if 1 ≤ 2 else 0": 4,
    "'a–b 5 mm'": "a–b 5 mm",
    "atan(3 / 4)": SMALL_ANGLE,
    "weight / 2 if fused == 'no' else 0": 10,
    "'a' if 1 < distance(o, x) <= 4 and not fused != 'no' else 'b'": "a",
    "1 if distance(o, gone) > 1 or 2 > 1 else 0": 1,
    "1 if distance(o, gone) > 1 and 1 > 2 else 0": 0,
    "distance(o, x if 2 > 1 else gone)": 4,
}


@pytest.mark.parametrize(("expression", "expected"), CASES.items())
def test_value(expression, expected):
    assert values(load_protocol(HEAD + expression), MARKS, (1, 1), ANSWERS)[
        "result"
    ] == pytest.approx(expected)


def test_every_function_has_a_case():
    assert [f.name for f in FUNCTIONS if not any(f"{f.name}(" in case for case in CASES)] == []


@pytest.mark.parametrize(
    ("expression", "reason"),
    [
        ("distance(o, gone)", "Gone was not placed"),
        ("distance(o, hidden)", "Hidden is not visible"),
        ("angle(same, o, x)", "O coincides with Same or X"),
        ("distance(x, line(o, same))", "O and Same coincide"),
        (
            "distance(o, intersect(line(o, x), line(x, far)))",
            "line(O, X) and line(X, Far) are parallel",
        ),
        ("distance(o, intersect(line(o, y), path))", "Path does not reach line(O, Y)"),
        ("radius(circle_through(o, x, far))", "O, X and Far are in line"),
        ("offset(y, line(o, x), far)", "Far lies on the line, so it shows no side"),
        ("distance(o, x) / distance(o, same)", "distance(O, Same) is zero"),
        ("weight", "“Weight” was not answered"),
        ("distance(o, x) + 1 mm", "Needs millimetres, and the image has no scale"),
        ("1 if distance(o, x) > 2 else 0", "Needs millimetres, and the image has no scale"),
    ],
)
def test_an_undefined_value_has_a_reason(expression, reason):
    protocol = load_protocol(HEAD + expression)
    assert values(protocol, MARKS)["result"] is None
    assert notes(protocol, MARKS)["result"] == reason


@pytest.mark.parametrize(
    ("expression", "scaled", "unscaled"),
    [
        ("distance(x, y)", "10.0 mm", "5.0 px"),
        ("area(box)", "32.0 mm²", "8.0 px²"),
        ("-angle(o, x, y)", "−36.9°", "−36.9°"),
        ("distance(o, y) / distance(o, x)", "0.75", "0.75"),
        ("'yes' if position(far, line(o, x)) > 0 else 'no'", "yes", "yes"),
    ],
)
def test_the_unit_follows_from_the_expression(expression, scaled, unscaled):
    protocol = load_protocol(HEAD + expression)
    assert values(protocol, MARKS, (2, 2), field="text")["result"] == scaled
    assert values(protocol, MARKS, field="text")["result"] == unscaled


def test_a_threshold_in_millimetres_says_nothing_of_pixels():
    protocol = load_protocol(HEAD + "distance(x, y)\n    thresholds: [{above: 2}]")
    assert values(protocol, MARKS, (1, 1), field="flags")["result"] == ["Above 2.0 mm"]
    assert values(protocol, MARKS, field="flags")["result"] == []


@pytest.mark.parametrize(
    ("expect", "reveals"),
    [
        ("result > 0", True),
        ("distance(y, x) < 3 mm", True),
        ("offset(o, line(x, y), far) > 0", False),
    ],
)
def test_a_check_on_a_measurement_or_against_a_limit_is_kept_from_blind_readers(expect, reveals):
    text = f"{HEAD}distance(x, y)\nchecks: [{{key: c, expect: '{expect}', message: m}}]"
    assert load_protocol(text).checks[0].reveals_value is reveals


def test_a_measurement_draws_its_own_lines():
    result = evaluate(load_protocol(HEAD + "angle(x, o, y)"), MARKS, (0.5, 2))
    assert [c["points"] for c in result["constructions"]] == [[[0, 0], [4, 0]], [[0, 0], [0, 3]]]


@pytest.mark.parametrize("key", ["lambda", "is", "or"])
def test_a_landmark_may_be_named_like_one_of_pythons_words(key):
    protocol = load_protocol(
        f"name: Skull\nlandmarks: [{{key: {key}}}, {{key: b}}]\n"
        f"measurements:\n  - key: span\n    value: distance({key}, b) + distance(b, {key})"
    )
    marks = {key: {"points": [[0, 0]]}, "b": {"points": [[3, 4]]}}
    assert evaluate(protocol, marks)["values"][0]["value"] == 10
