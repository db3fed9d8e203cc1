import numpy as np
import pytest
from scipy.optimize import minimize

from morphometry.agreement.consensus import CaseReadings, adjudicated, consensus_of
from morphometry.agreement.median import geometric_median
from morphometry.agreement.outlines import overlap
from morphometry.marks import Spacing
from tests.agreement.reference import cases, check


def agreed(kind, *readers, spacing=None):
    """Each argument is one reader's list of repeats, and each repeat a list of points."""
    by_reader = {
        f"r{i}": [{"k": p if isinstance(p, dict) else {"points": p}} for p in repeats]
        for i, repeats in enumerate(readers)
    }
    return consensus_of(CaseReadings(by_reader, spacing), {"k": kind, "unread": "point"})["k"]


def square(low, high):
    return [[low, low], [high, low], [high, high], [low, high]]


@cases("landmark", statistic="consensus")
def test_consensus_points_match_the_reference(case):
    spacing = Spacing(**case["data"]["spacing_mm"])
    got = {}
    for name, points in case["data"]["point_sets"].items():
        mark = agreed("point", *([[point]] for point in points), spacing=spacing)
        got[name] = {
            "point_px": mark["points"][0],
            "point_mm": np.multiply(mark["points"][0], spacing),
            "sum_distance_mm": mark["spread"] * len(points),
        }
    check(case, got)


def test_no_general_optimiser_finds_a_better_median():
    sets = np.random.default_rng(0).normal(size=(60, 4, 2)) * [5, 0.2]
    for points, median in zip(sets, geometric_median(sets), strict=True):

        def cost(at, points=points):
            return np.linalg.norm(points - at, axis=1).sum()

        assert cost(median) <= minimize(cost, median + 0.1, method="Nelder-Mead").fun + 1e-7


def test_a_readers_repeats_count_once():
    mark = agreed("point", [[[0, 0]], [[2, 0]]], [[[5, 0]]])
    assert mark == {"points": [[3, 0]], "method": "midpoint", "readers": ["r0", "r1"], "spread": 2}


def test_one_reading_is_marked_single():
    assert agreed("point", [[[1, 2]]])["method"] == "single"


def test_not_visible_needs_a_majority():
    hidden = agreed("point", [[]], [[]], [[[1, 2]]])
    assert (hidden["points"], hidden["readers"]) == ([], ["r0", "r1"])
    assert agreed("point", [[]], [[[1, 2]]])["points"] == [[1, 2]]


def test_circles_take_the_median_radius():
    mark = agreed("circle", *([{"points": [[5, 5]], "radius": r}] for r in (10, 11, 40)))
    assert (mark["points"], mark["radius"]) == ([[5, 5]], 11)


def test_lines_drawn_from_opposite_ends_are_aligned():
    mark = agreed("line", [[[0, 0], [0, 100]]], [[[4, 100], [4, 50], [4, 0]]])
    assert np.array(mark["points"])[:, 0] == pytest.approx(2)
    assert (mark["points"][0][1], mark["points"][-1][1], mark["spread"]) == (0, 100, 2)


@pytest.mark.parametrize(
    "outlines",
    [[square(0, 100), square(10, 90), square(40, 60)], [square(8, 92), square(12, 88)]],
    ids=["majority", "tie"],
)
def test_outlines_follow_the_vote_and_split_a_tie(outlines):
    mark = agreed("outline", *([outline] for outline in outlines))
    found = overlap(np.array(mark["points"]), np.array(square(10, 90), float), tolerance=1)
    assert found.surface_distance < 0.1
    assert mark["method"] == "majority vote"


def test_outlines_with_no_majority_give_the_central_one():
    mark = agreed("outline", [square(0, 10)], [square(20, 30)], [square(40, 50)])
    assert mark["points"] == square(20, 30)


def test_overlap_of_two_shifted_squares():
    first = np.array(square(0, 100), float)
    found = overlap(first, first + np.array([50, 0]), tolerance=0.5)
    assert (found.dice, found.iou) == pytest.approx((0.5, 1 / 3), abs=0.005)
    assert found.boundary_f1 == pytest.approx(0.25, abs=0.015)


def test_an_adjudicator_overrides_only_what_they_read():
    readers = {"a": agreed("point", [[[0, 0]]], [[[4, 0]]]), "b": agreed("point", [[[1, 1]]])}
    result = adjudicated({"a": {"points": [[9, 9]]}}, adjudicator="j", over=readers)
    assert result["a"] == {
        "points": [[9, 9]], "method": "adjudicated", "readers": ["j"], "spread": 2,
    }  # fmt: skip
    assert result["b"] == readers["b"]
