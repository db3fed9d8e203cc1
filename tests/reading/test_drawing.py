import math

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.factories import make_assignment, make_member, make_study
from tests.reading.room import SHAPES, Room, make_assisted, make_film

pytestmark = pytest.mark.browser

CENTRE = (500, 800)


def on_circle(degrees, radius=300):
    return [
        [CENTRE[0] + radius * math.cos(turn), CENTRE[1] + radius * math.sin(turn)]
        for turn in np.radians(degrees)
    ]


@pytest.fixture
def room_with(page_of):
    def opened(suggested=None, protocol=SHAPES):
        reader = make_member(make_study(protocol))
        case = make_film(reader.study)
        turn = (
            make_assisted(reader, case, suggested) if suggested else make_assignment(reader, case)
        )
        return Room(page_of(reader), turn)

    return opened


def test_each_kind_of_input_follows_the_last_without_choosing_a_tool(room_with):
    room = room_with()
    room.press("v")
    room.drag((100, 100), (100, 300), (300, 300))
    room.click((400, 600), (700, 600), (700, 900), (400, 600))
    room.drag((500, 1300), (600, 1300))
    marks = room.submit()
    assert marks["spot"]["points"] == []
    assert np.allclose(marks["edge"]["points"], [(100, 100), (100, 300), (300, 300)], atol=0.01)
    assert np.allclose(marks["bone"]["points"], [(400, 600), (700, 600), (700, 900)], atol=0.01)
    assert np.allclose(marks["head"]["points"], [(500, 1300)], atol=0.01)
    assert marks["head"]["radius"] == pytest.approx(100, abs=0.01)


def test_vertices_are_added_and_removed_and_a_circle_moved_and_resized(room_with):
    line = [[100, 100], [100, 500], [100, 900]]
    room = room_with({"edge": {"points": line}, "head": {"points": [[600, 600]], "radius": 100}})
    room.row("Edge").click()
    room.click((104, 300), (100, 500))
    room.press("Delete")
    room.drag((600, 600), (650, 700))
    room.drag((750, 700), (800, 700))
    marks = room.submit()
    assert np.allclose(marks["edge"]["points"], [line[0], (104, 300), line[2]], atol=0.01)
    assert np.allclose(marks["head"]["points"], [(650, 700)], atol=0.01)
    assert marks["head"]["radius"] == pytest.approx(150, abs=0.01)


@pytest.mark.parametrize(("start", "end"), [(70, 110), (110, 70), (-20, 20), (20, -20)])
def test_redrawing_a_stretch_of_a_dense_outline_leaves_the_rest_as_it_was(room_with, start, end):
    outline = on_circle(np.arange(0.5, 360))
    room = room_with({"bone": {"points": outline}})
    middle = (start + end) / 2
    room.drag(*on_circle([start]), *on_circle([middle], 380), *on_circle([end]))
    redrawn = room.submit()["bone"]["points"]

    kept = [point for point in redrawn if point in outline]
    assert kept == [p for n, p in enumerate(outline) if abs((n + 180.5 - middle) % 360 - 180) > 20]
    x, y = (np.array(redrawn) - CENTRE).T
    assert np.hypot(x, y).max() == pytest.approx(380, abs=0.01)
    turns = np.diff(np.unwrap(np.arctan2(y, x)))
    assert (turns > 0).all(), "the outline still goes round once, in its own direction"


def test_a_stroke_that_leaves_a_line_becomes_its_new_end(room_with):
    line = [[500, 200 + 5 * n] for n in range(101)]
    room = room_with({"edge": {"points": line}})
    room.drag((500, 652), (600, 1000))
    redrawn = room.submit()["edge"]["points"]
    assert np.allclose(redrawn, [*line[:91], (500, 652), (600, 1000)], atol=0.01)


def test_a_point_follows_its_outline_until_it_is_moved(room_with):
    femur = [[450, 200], [500, 100], [550, 200], [500, 700]]
    tibia = [[450, 750], [550, 750], [550, 1400], [450, 1400]]
    room = room_with({"femur": {"points": femur}, "tibia": {"points": tibia}}, "single_limb")
    expect(room.page.locator("#inputs li", has_text="derived")).to_have_count(2)
    room.drag((500, 1400), (520, 1380))
    marks = room.submit()
    assert "femoral_head_top" not in marks
    assert np.allclose(marks["tibial_plafond"]["points"], [(520, 1380)], atol=0.01)
    assert marks["tibia"] == {"points": tibia, "origin": "accepted"}
