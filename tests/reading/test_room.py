import re

import numpy as np
import pytest
from django.contrib.sessions.models import Session
from playwright.sync_api import expect

from annotate.reading.example import set_example
from annotate.reading.models import Reading
from annotate.rounds.models import Assignment
from tests.factories import TPLO_MARKS, make_assignment, make_member, make_study
from tests.reading.room import Room, live_marks, make_assisted, make_film, url_of

pytestmark = pytest.mark.browser

PLACES = [mark["points"][0] for mark in TPLO_MARKS.values()]


@pytest.fixture
def turns(reader):
    return [make_assignment(reader, make_film(reader.study, spacing=None)) for _ in range(2)]


@pytest.fixture
def room(page_of, reader, turns):
    """The first of two cases, with the second preloaded."""
    page = page_of(reader)
    with page.expect_response(f"**{url_of(turns[1])}tiles/1/0/1*"):
        return Room(page, turns[0])


def placed(room):
    return room.page.locator("#inputs li .is-placed")


def test_five_landmarks_and_submit_take_six_actions_and_the_next_film_is_there(room, turns):
    room.click(*PLACES)
    requests = []
    room.page.on("request", lambda request: requests.append(request.url))
    marks = room.submit()
    assert list(marks) == list(TPLO_MARKS)
    assert np.allclose([mark["points"][0] for mark in marks.values()], PLACES, atol=0.01)
    room.wait_for(turns[1])
    assert not [url for url in requests if "/tiles/" in url]
    expect(room.page.locator("#count")).to_have_text("1 read")


def test_a_slipped_enter_is_not_final(room, turns):
    room.click(*PLACES)
    room.submit()
    room.wait_for(turns[1])
    room.click(PLACES[0])
    expect(room.page.locator("#previous")).to_be_enabled()
    room.press("b")
    room.wait_for(turns[0])
    room.drag(PLACES[4], (280, 430))
    assert room.submit()["tuberosity"]["points"][0] == pytest.approx([280, 430], abs=0.01)
    assert Reading.objects.live().get().revision == 2
    room.wait_for(turns[1])
    expect(placed(room)).to_have_count(1)


def test_a_late_answer_about_the_next_case_takes_back_no_mark(room, turns):
    held = []
    room.page.route(f"**{url_of(turns[1], 'open')}", lambda route: held.append(route))
    room.click(*PLACES)
    room.submit()
    room.wait_for(turns[1])
    room.click(PLACES[0])
    room.saved()
    answer = held[0].fetch()
    room.click(PLACES[1])
    room.saved()
    with room.page.expect_response("**/next"):
        held[0].fulfill(response=answer)
    assert placed(room).count() == 2
    expect(room.page.get_by_role("button", name="Undo")).to_be_enabled()


def test_missing_points_and_failed_checks_stop_a_submission(room):
    page = room.page
    room.click(PLACES[0], PLACES[1], PLACES[3], PLACES[2])
    page.wait_for_timeout(300)
    room.press("Enter")
    expect(page.locator("#problem")).to_contain_text("Tibial tuberosity")
    room.click(PLACES[4])
    room.press("Enter")
    expect(page.locator("#confirm")).to_contain_text("swapped")
    room.press("Enter")
    expect(page.locator("#confirm")).to_be_hidden()
    assert not Reading.objects.exists()

    page.locator("#submit").click()
    with page.expect_response("**/submit"):
        page.get_by_role("button", name="They are right").click()
    stored = live_marks(room.assignment)["plateau_cranial"]["points"][0]
    assert stored == pytest.approx(PLACES[3], abs=0.01)


def test_a_flag_and_a_comment_go_with_the_reading_and_a_skip_has_a_reason(room, turns):
    page = room.page
    room.click(*PLACES)
    page.get_by_text("Comment").click()
    page.get_by_label("Comment").fill("<b>Osteophyte</b>")
    page.get_by_role("button", name="Skip or flag").click()
    page.get_by_label("Reason").fill("Rotated")
    room.press("Enter")
    expect(page.locator("#flagged")).to_have_text("Flagged: Rotated")
    room.submit()
    room.wait_for(turns[1])
    expect(page.locator("#flagged")).to_be_hidden()
    page.get_by_role("button", name="Skip or flag").click()
    page.get_by_label("Reason").fill("Wrong limb")
    page.get_by_role("button", name="Skip", exact=True).click()
    expect(page.get_by_role("heading", name="Nothing to read now")).to_be_visible()
    assert Reading.objects.get().comment == "<b>Osteophyte</b>"
    outcomes = Assignment.objects.order_by("pk").values_list("state", "flag")
    assert list(outcomes) == [("submitted", "Rotated"), ("skipped", "Wrong limb")]


def test_a_reload_at_once_after_a_click_loses_nothing(room):
    room.click(*PLACES[:3])
    room.page.reload()
    expect(placed(room)).to_have_count(3)
    assert len(room.saved()) == 3


def test_work_without_a_connection_is_kept_and_then_sent(room, turns):
    page = room.page
    room.click(*PLACES)
    room.saved()
    page.wait_for_timeout(300)
    page.context.set_offline(True)
    room.press("Enter")
    expect(page.locator("#problem")).to_contain_text("Not sent")
    room.wait_for(turns[0])
    room.drag(PLACES[4], (280, 430))
    expect(page.locator("#saved")).to_have_text("Kept on this device")
    page.context.set_offline(False)
    assert room.saved()["tuberosity"]["points"][0] == pytest.approx([280, 430], abs=0.01)
    assert len(room.submit()) == 5


def test_work_outlives_an_expired_sign_in(room, reader):
    page = room.page
    reader.user.set_password("a long passphrase")
    reader.user.save()
    Session.objects.all().delete()
    room.click(*PLACES[:2])
    expect(page.locator("#saved")).to_have_text("Kept on this device")
    page.get_by_role("link", name="Sign in again").click()
    page.locator("[name=login]").fill(reader.user.username)
    page.locator("[name=password]").fill("a long passphrase")
    room.press("Enter")
    expect(placed(room)).to_have_count(2)
    assert len(room.saved()) == 2


def test_two_tabs_share_their_work_and_the_slower_cannot_overwrite_a_reading(room):
    second = Room(room.page.context.new_page(), room.assignment)
    room.click(*PLACES[:2])
    expect(placed(second)).to_have_count(2)
    second.click(*PLACES[2:])
    expect(placed(room)).to_have_count(5)
    submitted = second.submit()
    room.drag(PLACES[4], (280, 430))
    expect(room.page.locator("#problem")).to_contain_text("another tab")
    room.press("Enter")
    expect(room.page.locator("#problem")).to_contain_text("Not sent")
    expect(room.page.locator("#saved")).to_have_text("Not saved")
    expect(room.page.locator("#problem")).to_contain_text("Not sent")
    assert live_marks(room.assignment) == submitted


def test_active_time_leaves_out_a_break(page_of, reader, turns):
    page = page_of(reader)
    page.clock.install()
    room = Room(page, turns[0])
    for place, pause in zip(PLACES, ["10", "10", "10:00", "10", "10"], strict=True):
        page.clock.fast_forward(pause)
        room.click(place)
    room.submit()
    assert 40 <= Reading.objects.get().seconds < 50


def test_suggestions_are_stepped_through_least_certain_first_and_values_follow(page_of, reader):
    doubts = dict(zip(TPLO_MARKS, [2, 3, 1, 30, 4], strict=True))
    suggested = {key: {**mark, "uncertainty": doubts[key]} for key, mark in TPLO_MARKS.items()}
    room = Room(page := page_of(reader), make_assisted(reader, make_film(reader.study), suggested))
    values, title = page.locator("#values"), page.locator("#inputs h2")
    expect(values).to_contain_text("26.6°")
    expect(room.row("Caudal plateau")).to_contain_text("uncertain")

    page.mouse.move(*room.at(600, 360))
    page.mouse.down()
    page.mouse.move(*room.at(600, 450), steps=3)
    expect(values).to_contain_text("45.0°")
    page.mouse.up()
    expect(room.row("Caudal plateau")).to_contain_text("corrected")

    room.press("n")
    expect(title).to_have_text("Tibial tuberosity")
    expect(page.locator(".scale-bar")).to_have_text(re.compile("^50 px"))
    room.press("n")
    expect(title).to_have_text("Intercondylar eminence")
    expect(room.row("Tibial tuberosity")).to_contain_text("accepted")
    expect(room.row("Tarsal centre")).to_contain_text("suggested")
    corrected = [key for key, mark in room.submit().items() if mark["origin"] != "accepted"]
    assert corrected == ["plateau_caudal"]


def test_a_required_question_is_asked_and_its_answer_stored(page_of):
    questions = """
      name: Asking
      landmarks: [{key: spot}]
      questions:
        - {key: side, choices: [left, right], required: true}
        - {key: grade, kind: number, maximum: 4}
    """
    reader = make_member(make_study(questions))
    room = Room(page := page_of(reader), make_assignment(reader, make_film(reader.study)))
    room.click(PLACES[0])
    page.wait_for_timeout(300)
    room.press("Enter")
    expect(page.get_by_label("Side")).to_be_focused()
    page.get_by_label("Side").select_option("right")
    page.get_by_label("Grade").fill("2.5")
    room.submit()
    assert Reading.objects.get().answers == {"side": "right", "grade": 2.5}


def test_the_example_film_takes_the_place_of_the_schematic(room):
    expect(room.page.get_by_role("img", name="Schematic showing Tarsal centre")).to_be_visible()
    set_example(case=make_film(room.assignment.case.study), marks=TPLO_MARKS, actor=None)
    room.page.reload()
    expect(room.page.locator(".input-picture .is-example")).to_have_count(1)
    expect(room.page.locator(".input-picture [data-sharp*=example]")).to_be_visible()
    room.press("?")
    expect(room.page.get_by_role("dialog")).to_contain_text("Not visible")
