import numpy as np
import pytest

from inference.ordering import order_by_usefulness
from inference.scoring import calibration_factors, compare
from morphometry.marks import Spacing


def square(left):
    return {"points": [[left, 0], [left + 10, 0], [left + 10, 10], [left, 10]]}


def test_errors_of_each_kind_of_mark():
    predicted = {
        "point": {"points": [[3, 4]]},
        "circle": {"points": [[0, 1]], "radius": 7},
        "line": {"points": [[0, 2], [5, 2], [10, 2]]},
        "outline": square(5),
        "hidden": {"points": [[0, 0]]},
        "unread": {"points": [[0, 0]]},
    }
    truth = {
        "point": {"points": [[0, 0]]},
        "circle": {"points": [[0, 0]], "radius": 5},
        "line": {"points": [[10, 0], [0, 0]]},
        "outline": square(0),
        "hidden": {"points": []},
    }
    errors = compare(predicted, truth, Spacing(2, 2), outlines=["outline"])
    assert errors.pop("outline").dice == pytest.approx(0.5, abs=0.01)
    assert errors == {"point": (5, 10, None), "circle": (3, 6, None), "line": (2, 4, None)}


def test_calibration_follows_each_key_and_lends_the_common_factor_to_the_rest():
    predicted = {key: {"points": [[0, 0]], "uncertainty": 1.0} for key in "ab"}
    truth = {"a": {"points": [[1, 0]]}, "b": {"points": [[3, 0]]}}
    factors = calibration_factors([(predicted, truth)] * 990, "abc", ())
    assert factors == pytest.approx({"a": 1.01, "b": 2.99, "c": 2})
    assert calibration_factors([], "a", ()) == {"a": 1}


def test_the_next_cases_are_doubtful_and_unlike_each_other_and_the_labelled():
    x, y, z = np.eye(3).tolist()
    order = order_by_usefulness([9, 5, 5, 1], [x, y, y, z], labelled=[x])
    assert order[:2] == [1, 3]


def test_every_case_of_a_large_study_is_ordered_once():
    random = np.random.default_rng(0)
    embeddings = random.normal(size=(5000, 8))
    embeddings /= np.linalg.norm(embeddings, axis=1, keepdims=True)
    assert sorted(order_by_usefulness(random.random(5000), embeddings, limit=5)) == [*range(5000)]
    assert order_by_usefulness([], []) == []
