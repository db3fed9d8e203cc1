"""Expected values from established packages, in `reference.json`."""

import json
from pathlib import Path

import pytest

CASES = json.loads(Path(__file__).with_name("reference.json").read_text())["cases"]


def cases(kind, **data):
    """Parametrise a test over the reference cases of one kind whose data have these entries."""
    chosen = [
        case
        for case in CASES
        if case["kind"] == kind and all(case["data"].get(key) == data[key] for key in data)
    ]
    assert chosen
    return pytest.mark.parametrize("case", chosen, ids=[case["name"] for case in chosen])


def check(case, got, expected=None, path=""):
    """Every expected value must be in `got`, within the case's tolerance."""
    expected = expected if path else case["expected"]
    if isinstance(expected, dict):
        for key, value in expected.items():
            if key == "undefined":
                assert got["reason"], f"{path} is undefined, and no reason is given"
            else:
                check(case, got[key], value, f"{path}.{key}")
    elif isinstance(expected, list):
        for index, (one, wanted) in enumerate(zip(got, expected, strict=True)):
            check(case, one, wanted, f"{path}[{index}]")
    elif isinstance(expected, float):
        allowed = case["tolerance"]["abs"] + case["tolerance"]["rel"] * abs(expected)
        assert abs(got - expected) <= allowed, f"{path}: {got} is not {expected}"
    else:
        assert got == expected, path
