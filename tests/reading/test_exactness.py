"""What is stored is what the reader saw under the pointer. Screenshots are the witness."""

import io
import math

import numpy as np
import pytest
from PIL import Image

from morphometry.marks import Spacing
from tests.factories import make_assignment, make_member, make_study
from tests.reading.room import SHAPES, Room, make_film

pytestmark = pytest.mark.browser

# Odd sizes make coarse levels overhang, and the spot lies across the corner of four tiles.
WIDTH, HEIGHT, SPOT, SPOT_SD = 1501, 1103, (1023.3, 512.6), 4
VIEWPORT = {"width": 1003, "height": 611}
POSES = [[], ["r"], ["h"], ["r", "h"], ["r", "r", "]", "]", "]"], ["h", "[", "r", "r", "r"]]


@pytest.fixture
def room_with(page_of):
    def opened(pixels, *, window=None, spacing=None, **context):
        reader = make_member(make_study(SHAPES))
        case = make_film(reader.study, pixels, window=window, spacing=spacing)
        return Room(page_of(reader, viewport=VIEWPORT, **context), make_assignment(reader, case))

    return opened


def spot_film():
    y, x = np.mgrid[:HEIGHT, :WIDTH] + 0.5
    squared = (x - SPOT[0]) ** 2 + (y - SPOT[1]) ** 2
    return np.round(60000 * np.exp(-squared / (2 * SPOT_SD**2))).astype(np.uint16)


def screen_greys(room):
    """The page's device pixels, and how many of them make a CSS pixel."""
    room.settle()
    picture = Image.open(io.BytesIO(room.page.screenshot())).convert("L")
    return np.asarray(picture, float), room.page.evaluate("devicePixelRatio")


def seen_spot(room):
    """The centre of the brightness on the stage, in CSS pixels, and its SD."""
    greys, ratio = screen_greys(room)
    box = room.stage.bounding_box()
    y, x = (np.indices(greys.shape) + 0.5) / ratio
    # Clear of the focus ring and the scale bar.
    inside = (abs(x - box["x"] - box["width"] / 2) < box["width"] / 2 - 4) & (y > 4)
    weights = greys * (inside & (y < box["height"] - 45))
    centre = [np.average(axis, weights=weights) for axis in (x, y)]
    spread = np.average((x - centre[0]) ** 2 + (y - centre[1]) ** 2, weights=weights)
    return centre, math.sqrt(spread / 2)


def zoom_at(room, place, factor):
    room.page.mouse.move(*place)
    room.page.mouse.wheel(0, -400 * math.log(factor))
    room.page.evaluate("new Promise(requestAnimationFrame)")


@pytest.mark.parametrize(
    ("ratio", "poses", "spacing"),
    [
        (1, POSES, None),
        (1.25, POSES[1::2], None),
        (1.5, POSES[3:5], Spacing(0.1, 0.13)),
        (2, POSES[4:], None),
    ],
)
def test_a_click_is_stored_within_half_a_screen_pixel(room_with, ratio, poses, spacing):
    room = room_with(
        spot_film(), spacing=spacing, device_scale_factor=ratio, reduced_motion="reduce"
    )
    for pose in poses:
        room.press("0", *pose)
        place, _ = seen_spot(room)
        for factor in (0.7, 2.6, 5.5):
            zoom_at(room, place, factor)
            place, sd = seen_spot(room)
            room.page.mouse.click(*place)
            stored = room.saved()["spot"]["points"][0]
            assert math.dist(stored, SPOT) * sd / SPOT_SD < 0.5, (pose, factor)
            room.press("Control+z")
    room.press("Control+y")
    assert room.submit()["spot"]["points"] == [stored]


def test_a_point_does_not_jump_when_placed_or_moved_after_zooming(room_with):
    """Label Studio #1691."""
    room = room_with(spot_film())
    zoom_at(room, room.at(*SPOT), 9)
    (x, y), sd = seen_spot(room)
    zoom, mouse = sd / SPOT_SD, room.page.mouse
    assert (x, y) == pytest.approx(room.at(*SPOT), abs=9), "the zoom holds what is at the pointer"

    def drawn_at():
        room.settle()
        return room.page.evaluate(
            """() => {
              const box = document.querySelector("#film .mark .point").getBoundingClientRect();
              return [box.x + box.width / 2, box.y + box.height / 2];
            }"""
        )

    mouse.click(x, y)
    assert drawn_at() == pytest.approx([x, y], abs=0.05)
    mouse.move(x + 5, y - 4)
    mouse.down()
    mouse.move(x + 45, y + 26, steps=3)
    mouse.up()
    assert drawn_at() == pytest.approx([x + 40, y + 30], abs=0.05)
    moved = [SPOT[0] + 40 / zoom, SPOT[1] + 30 / zoom]
    assert room.submit()["spot"]["points"][0] == pytest.approx(moved, abs=0.3)


def test_no_gesture_saves_a_coordinate_that_is_not_on_the_film(room_with):
    """Label Studio #3116."""
    room = room_with(spot_film())
    room.click((700, -30))
    room.press("Space")
    assert room.row("Spot").inner_text().endswith("optional"), "beside the film nothing is placed"
    room.click((20, 20))
    zoom_at(room, room.at(20, 20), 1e-200)
    room.page.set_viewport_size({"width": 1, "height": 1})
    room.press("r", "+", "0")
    room.page.set_viewport_size(VIEWPORT)
    room.settle()
    room.drag((20, 20), (-400, -400))
    room.press("Shift+ArrowLeft", "ArrowUp")
    assert room.submit()["spot"]["points"] == [[0, 0]]


def test_vertices_keep_the_order_in_which_they_were_placed(room_with):
    """CVAT #5048."""
    room = room_with(spot_film())
    vertices = [(900 - 60 * n, 300 + 250 * (n % 3)) for n in range(12)]
    room.row("Edge").click()
    room.click(*vertices)
    room.press("Enter", "Escape")
    room.drag(vertices[10], (200, 200))
    vertices[10] = (200, 200)
    room.saved()
    room = Room(room.page, room.assignment)
    assert np.allclose(room.submit()["edge"]["points"], vertices, atol=0.01)


def test_arrows_nudge_by_a_quarter_pixel_in_the_direction_seen(room_with):
    room = room_with(spot_film())
    room.click((400, 300))
    room.press("ArrowRight", "r", "ArrowRight", "ArrowRight")
    assert room.saved()["spot"]["points"][0] == pytest.approx([400.25, 299.5], abs=0.002)
    room.press("Control+z")
    assert room.saved()["spot"]["points"][0] == pytest.approx([400, 300], abs=0.002)


def test_the_display_keeps_sixteen_bits_and_dense_is_bright_until_inverted(room_with):
    steps = np.repeat(np.array([[30000, 30010, 30020]], np.uint16), 400, axis=1).repeat(600, axis=0)
    room = room_with(steps, window=(29990, 30030))

    def greys():
        screen, _ = screen_greys(room)
        return [screen[round(y), round(x)] for x, y in (room.at(n, 300) for n in (200, 600, 1000))]

    assert greys() == pytest.approx([64, 128, 191], abs=1)
    room.press("i")
    assert greys() == pytest.approx([191, 127, 64], abs=1)
    room.press("i")
    room.drag((600, 300), (400, 300), button="right")
    dark, middle, bright = greys()
    assert dark < 50
    assert middle == pytest.approx(128, abs=1)
    assert bright > 205


def test_local_contrast_brings_out_faint_detail_in_dark_and_bright_parts(room_with):
    y, x = np.indices((600, 1200))
    faint = np.where(x < 600, 8000, 56000) + 1000 * (y // 20 % 2)
    room = room_with(faint.astype(np.uint16))

    def stripes():
        screen, _ = screen_greys(room)
        places = [[room.at(x, y) for y in (290, 310)] for x in (200, 1000)]
        return np.diff([[screen[round(y), round(x)] for x, y in pair] for pair in places])

    plain = stripes()
    room.press("c")
    assert (stripes() > 2.5 * plain).all()
    assert (plain > 0).all()


def test_the_scale_bar_is_as_long_as_it_says_and_names_its_source(room_with):
    room = room_with(spot_film(), spacing=Spacing(0.2, 0.2))
    bar = room.page.locator(".scale-bar")
    assert bar.text_content() == "50 mm · set by hand"
    drawn = room.page.evaluate("document.querySelector('.scale-bar path').getBBox().width")
    assert drawn == pytest.approx(room.at(250, 0)[0] - room.at(0, 0)[0], abs=0.01)


def test_fingers_tap_to_place_and_pinch_to_zoom(room_with):
    room = room_with(spot_film(), has_touch=True)
    (x, y), sd = seen_spot(room)
    session = room.page.context.new_cdp_session(room.page)
    for kind, apart in [("touchStart", 30), ("touchMove", 60), ("touchMove", 90), ("touchEnd", 0)]:
        fingers = [{"x": x + side * apart, "y": y, "id": side + 1} for side in (-1, 1) if apart]
        session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": fingers})
    place, zoomed = seen_spot(room)
    assert zoomed / sd == pytest.approx(3, rel=0.05)
    assert place == pytest.approx([x, y], abs=1)
    room.page.touchscreen.tap(*place)
    assert room.saved() == {"spot": {"points": [pytest.approx(SPOT, abs=0.35)]}}


def test_a_pen_places_and_drags_while_a_hand_rests_on_the_screen(room_with):
    room = room_with(spot_film(), has_touch=True)
    session = room.page.context.new_cdp_session(room.page)

    def pen(*steps):
        for kind, place in steps:
            x, y = room.at(*place)
            press = {"button": "left", "buttons": int(kind != "mouseReleased"), "clickCount": 1}
            event = {"type": kind, "x": x, "y": y, "pointerType": "pen", **press}
            session.send("Input.dispatchMouseEvent", event)

    def hand(kind):
        points = [{"x": 400, "y": 450}] if kind == "touchStart" else []
        session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})

    hand("touchStart")
    pen(("mousePressed", SPOT), ("mouseReleased", SPOT))
    assert room.saved() == {"spot": {"points": [pytest.approx(SPOT, abs=0.01)]}}
    pen(("mousePressed", SPOT), ("mouseMoved", (900, 400)))
    hand("touchCancel")
    pen(("mouseReleased", (900, 400)))
    assert room.saved() == {"spot": {"points": [pytest.approx((900, 400), abs=0.01)]}}
