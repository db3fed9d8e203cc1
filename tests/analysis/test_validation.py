"""The tibial slope paper: a reader's two circles against a model's short axis."""

import json

import numpy as np
import pytest

from annotate.analysis.building import build_report
from annotate.learning.versions import add_version, make_current, outside_model
from tests.factories import make_case, make_member, make_reading, make_study

HELD_OUT = {"cases": 25, "unit": "mm", "mean": 9, "median": 9, "dice": None}
BY_INPUT = {"plateau_anterior": 0.5, "plateau_posterior": 1.5, "circle_distal": 25}


def plateau(slope, shift=0):
    drop = 50 * np.tan(np.radians(slope))
    ends = {"plateau_anterior": [100 + shift, 100], "plateau_posterior": [150 + shift, 100 + drop]}
    return {key: {"points": [point]} for key, point in ends.items()}


def two_circles(slope):
    centres = {"circle_proximal": [125, 150], "circle_distal": [125, 250]}
    return plateau(slope) | {key: {"points": [xy], "radius": 15} for key, xy in centres.items()}


def test_an_outside_and_a_pinned_model_against_a_readers_circles(db):
    study = make_study("tibial_slope")
    reader, outside = make_member(study, name="reader_a"), outside_model(study, "online tool")
    card = {"films": 80, "scores": {"test": HELD_OUT | {"by_input": BY_INPUT}}}
    pinned = add_version(study, "quick", card=card)
    make_current(version=pinned, actor=None)
    slopes = np.linspace(4, 16, 8)
    theirs = slopes - [0, 1] * 4
    for slope, value in zip(slopes, theirs, strict=True):
        case = make_case(study, spacing=1)
        make_reading(reader, case, two_circles(slope))
        outside.suggestions.create(case=case, values={"slope_short": [value, "deg", ""]})
        pinned.suggestions.create(case=case, marks=plateau(slope, shift=3))

    sides = [["reader_a", "slope_circles"], ["online tool", "slope_short"]]
    files = build_report(study, {"comparisons": [sides]}).files
    numbers, page = json.loads(files["statistics.json"]), files["report.html"].decode()
    [compared] = numbers["comparisons"]
    assert (compared["cases"], compared["bias"]) == (8, pytest.approx(0.5))
    assert compared["thresholds"][0]["confusion"] == [[5, 0], [1, 2]]
    assert "Readers did not measure Slope (2A/3A)" in page
    assert "3.00 mm here, and 1.00 mm when it was trained (test cases)" in page
    assert numbers["models"][pinned.name]["internal"][0]["cases"] == 25
