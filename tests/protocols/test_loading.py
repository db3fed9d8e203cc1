import contextlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from morphometry.errors import InputError
from morphometry.protocols import builtin_source, evaluate, load_protocol, protocol_source
from tests.protocols.readings import TPLO, points, values
from tests.protocols.test_language import ANSWERS, HEAD, MARKS

HAND = """\
name: Hand
landmarks:
  - key: wrist
    label: Centre of the wrist
  - key: thumb_tip
measurements:
  - key: reach
    value: distance(wrist, thumb_tip)
"""


def with_value(expression):
    return HAND.replace("distance(wrist, thumb_tip)", expression)


def test_the_smallest_file():
    protocol = load_protocol(HAND)
    assert [entry.label for entry in protocol.inputs] == ["Centre of the wrist", "Thumb tip"]
    assert values(protocol, points(wrist=(0, 0), thumb_tip=(3, 4)), (2, 2)) == {"reach": 10}


FAULTS = [
    (with_value("distance(wrist, thumb)"), 8, "unknown name “thumb”. Did you mean “thumb_tip”"),
    (
        with_value("distanse(wrist, thumb_tip)"),
        8,
        "no function “distanse”. Did you mean “distance”",
    ),
    (
        with_value("other") + "  - key: other\n    value: reach * 2",
        8,
        "cycle: reach → other → reach",
    ),
    (with_value("distance(wrist, thumb_tip) + 3 deg"), 8, "mixed units: length and angle"),
    (with_value("distance(wrist, thumb_tip) * 3 deg"), 8, "mixed units"),
    (with_value("distance(wrist)"), 8, r"takes \(point, point\) or \(point, line\), not \(point\)"),
    (with_value("wrist"), 8, "must give a number or a class"),
    (
        with_value("slope(perpendicular(line(wrist, thumb_tip), wrist), line(wrist, thumb_tip))"),
        8,
        "direction",
    ),
    (with_value("wrist.__class__"), 8, "not allowed"),
    (with_value("__import__('os')"), 8, "no function"),
    (with_value("9 ** 9 ** 9"), 8, "not allowed"),
    (with_value("wrist[0]"), 8, "not allowed"),
    (with_value("1e999"), 8, "too large"),
    (with_value("distance(wrist,"), 8, "cannot be read"),
    (with_value("1" + "+1" * 400), 8, "too long"),
    (with_value("(" * 400 + "1" + ")" * 400), 8, "cannot be read"),
    (with_value("1" + " + 1" * 400), 8, "at most 1000 characters"),
    (HAND + "    unit: deg", 9, "unit is not deg"),
    (HAND + "    decimal: 2", 9, "“decimal” is not a known field. Did you mean “decimals”"),
    (HAND + "    decimals: many", 9, "decimals: it should be a valid integer"),
    (HAND + "    value: 1", 9, "“value” appears twice"),
    (HAND + "checks:\n  - {key: c, expect: reach, message: m}", 10, "must be a comparison"),
    (
        HAND + "questions: [{key: q, choices: [a, b]}]\nexclusions: [{key: e, when: q == 'c'}]",
        10,
        "never equal",
    ),
    (HAND.replace("key: reach", "key: Wrist"), 7, "used twice"),
    (HAND.replace("key: thumb_tip", "key: thumb tip"), 5, "must start with a letter"),
    (HAND.replace("key: thumb_tip", "{key: thumb_tip, mirror: toe}"), 5, "mirror"),
    (HAND.replace("key: thumb_tip", "{key: thumb_tip, derive: '1'}"), 5, "only a point"),
    (HAND.replace("    label", "\tlabel"), 4, "not valid YAML: indent with spaces"),
    (HAND.replace("name: Hand", "name: !!python/name:os.system"), 1, "tags"),
    (HAND + "a: &a [1]\nb: [*a, *a]", 10, "aliases"),
    (HAND + "a: " + "[" * 100_000, 9, "nest"),
    (HAND + "a: " + "[" * 11 + "]" * 11, 9, "nested more than 10"),
    (HAND + "#" * 200_000, 9, "too large"),
    (HAND + "\0", 9, "not a text file"),
    (
        HEAD
        + "1"
        + "".join(
            f"\n  - {{key: m{n}, value: 'reach(box, parallel(line(o, x), {n}, y), y)'}}"
            for n in range(101)
        ),
        113,
        "over 100",
    ),
    ("name: Hand", 1, "“landmarks” is missing"),
    ("", 1, "starts with"),
]


@pytest.mark.parametrize(("text", "line", "cause"), FAULTS, ids=[fault[2] for fault in FAULTS])
def test_a_fault_is_given_with_its_line_and_cause(text, line, cause):
    with pytest.raises(InputError, match=f"^Line {line}: .*{cause}"):
        load_protocol(text)


@pytest.mark.parametrize(
    "parameters", [{"saws": [1]}, {"saw_sizes": 8}, {"saw_sizes": []}, {"target_tpa": float("nan")}]
)
def test_parameters_are_checked(parameters):
    with pytest.raises(InputError):
        load_protocol(builtin_source("tplo"), parameters)


def test_a_file_saved_on_windows(tmp_path):
    (path := tmp_path / "hand.yaml").write_bytes(HAND.replace("\n", "\r\n").encode("utf-8-sig"))
    assert load_protocol(protocol_source(str(path))).name == "Hand"


def test_a_misspelled_built_in_name():
    with pytest.raises(InputError, match="Did you mean “tplo”"):
        protocol_source("TPLO")


@settings(max_examples=300)
@given(
    st.integers(0, 4000), st.integers(0, 30), st.text(" \n:-[]{}'\"?|>,.()0e1%\ud800é", max_size=4)
)
def test_a_damaged_file_loads_or_is_refused(start, length, noise):
    text = builtin_source("tplo")
    with contextlib.suppress(InputError):
        protocol = load_protocol(text[:start] + noise + text[start + length :])
        assert len(evaluate(protocol, TPLO)["values"]) == len(protocol.measurements)


ATOMS = st.sampled_from(
    [
        "o",
        "x",
        "same",
        "gone",
        "path",
        "box",
        "ring",
        "sizes",
        "fused",
        "remark",
        "0",
        "2 mm",
        "'no'",
        "line(o, x)",
        "distance(x, y)",
        "[1]",
    ]
)
CALLS = [
    "distance",
    "nearest",
    "min",
    "intersect",
    "centre",
    "angle",
    "along",
    "radius",
    "abs",
    "mm",
]


def _combinations(inner):
    call = st.builds(
        lambda f, a: f"{f}({', '.join(a)})", st.sampled_from(CALLS), st.lists(inner, max_size=3)
    )
    joined = st.builds(
        "({} {} {})".format, inner, st.sampled_from(["+", "*", "/", "<", "==", "or"]), inner
    )
    return call | joined | st.builds("({} if 1 < 2 else {})".format, inner, inner)


@settings(max_examples=400)
@given(st.recursive(ATOMS, _combinations, max_leaves=5))
def test_an_expression_that_loads_gives_a_value_or_a_reason(expression):
    with contextlib.suppress(InputError):
        (result,) = evaluate(load_protocol(HEAD + expression), MARKS, None, ANSWERS)["values"]
        assert (result["value"] is None) == bool(result["note"])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("name:\xa0Elbow\nlandmarks:\n  - key: a", "Line 1: this has a no-break space"),
        ("name: Elbow\nlandmarks:\n\xa0 - key: a", "Line 3: this has a no-break space"),
        ("name: Elbow\nlandmarks:\n  - key:\xa0a", "Line 3: this has a no-break space"),
        ("```yaml\nname: Elbow\n```", "Line 1: .* remove the ```"),
        ("name: Elbow: left\nlandmarks: [{key: a}]", "Line 1: .* a colon in quotation marks"),
    ],
)
def test_a_fault_of_pasted_or_typed_text_is_named(text, message):
    with pytest.raises(InputError, match=message):
        load_protocol(text)


def test_a_no_break_space_in_prose_is_kept():
    text = "name: 50\xa0mm\ndescription: >-\n  Note:\xa0left\nlandmarks: [{key: a}]"
    assert load_protocol(text).name == "50\xa0mm"
