from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection
from django.utils import timezone

from annotate.analysis.models import Measurements
from annotate.reading.models import Reading
from annotate.reading.submitting import (
    OutdatedError,
    UnconfirmedError,
    skip_assignment,
    submit_reading,
)
from annotate.rounds.turns import return_reading
from morphometry.errors import InputError
from tests.factories import (
    TPLO_MARKS,
    make_assignment,
    make_case,
    make_member,
    make_study,
    points,
    run_jobs,
)
from tests.reading.room import SHAPES, make_assisted

MOVED = TPLO_MARKS | points(tuberosity=(305, 420))


@pytest.fixture
def assignment(reader):
    return make_assignment(reader, make_case(reader.study))


def test_a_reading_is_stored_and_then_measured(assignment):
    reading = submit_reading(assignment=assignment, marks=TPLO_MARKS, seconds=12.5, comment=" Hm ")
    run_jobs()
    assignment.refresh_from_db()
    assert assignment.state == "submitted"
    assert (reading.seconds, reading.comment) == (12.5, "Hm")
    assert reading.marks["eminence"] == {"points": [[500, 300]], "origin": "placed"}
    assert Measurements.objects.get().values["tpa"] == pytest.approx(26.565, abs=1e-3)


def test_sending_the_same_work_again_stores_one_reading(assignment):
    first = submit_reading(assignment=assignment, marks=TPLO_MARKS, revision=0)
    again = submit_reading(assignment=assignment, marks=TPLO_MARKS, revision=0, seconds=3)
    assert again == first == Reading.objects.get()


@pytest.mark.django_db(transaction=True)
def test_submissions_at_the_same_moment_store_one_reading(assignment):
    def submit(_):
        try:
            return submit_reading(assignment=assignment, marks=TPLO_MARKS, revision=0)
        finally:
            connection.close()

    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(submit, range(8))) == {Reading.objects.get()}


def test_a_revision_supersedes_the_reading_and_keeps_it(assignment):
    submit_reading(assignment=assignment, marks=TPLO_MARKS)
    submit_reading(assignment=assignment, marks=MOVED, revision=1)
    rows = [(r.superseded, r.marks["tuberosity"]["points"]) for r in Reading.objects.order_by("pk")]
    assert rows == [(True, [[300, 420]]), (False, [[305, 420]])]


def test_a_stale_tab_does_not_supersede_a_reading_that_it_has_not_seen(assignment):
    first = submit_reading(assignment=assignment, marks=TPLO_MARKS, revision=0)
    with pytest.raises(OutdatedError):
        submit_reading(assignment=assignment, marks=MOVED, revision=0)
    assert Reading.objects.live().get() == first


def test_origins_come_from_the_suggestion_and_not_from_the_sender(reader):
    suggested = {key: {**mark, "uncertainty": 3.0} for key, mark in TPLO_MARKS.items()}
    del suggested["plateau_caudal"]
    assignment = make_assisted(reader, make_case(reader.study), suggested)
    sent = {key: {**mark, "origin": "placed", "uncertainty": 1} for key, mark in MOVED.items()}
    sent["tarsal_centre"] = {"points": [], "origin": "accepted"}
    marks = submit_reading(assignment=assignment, marks=sent).marks
    assert {key: mark["origin"] for key, mark in marks.items()} == {
        "tarsal_centre": "corrected",
        "eminence": "accepted",
        "plateau_cranial": "accepted",
        "plateau_caudal": "placed",
        "tuberosity": "corrected",
    }
    assert not any("uncertainty" in mark for mark in marks.values())


def test_a_new_radius_or_one_more_vertex_is_a_correction(db):
    reader = make_member(make_study(SHAPES))
    line = [[1, 1], [9, 9]]
    suggested = {"edge": {"points": line}, "head": {"points": [[5, 5]], "radius": 3}}
    assignment = make_assisted(reader, make_case(reader.study), suggested)
    sent = {"edge": {"points": [*line, [20, 9]]}, "head": {"points": [[5, 5]], "radius": 4}}
    marks = submit_reading(assignment=assignment, marks=sent).marks
    assert [mark["origin"] for mark in marks.values()] == ["corrected", "corrected"]


@pytest.mark.parametrize(
    ("work", "cause"),
    [
        ({"marks": TPLO_MARKS | points(eminence=("nan", 3))}, "not a finite number"),
        ({"marks": TPLO_MARKS | points(eminence=(1001, 3))}, "outside the image"),
        ({"marks": TPLO_MARKS | points(elbow=(1, 3))}, "no landmark “elbow”"),
        ({"marks": points(eminence=(1, 3))}, "Still to place.*Tarsal centre"),
        ({"marks": []}, "must be an object"),
        ({"answers": {"mood": "fine"}}, "no question “mood”"),
        ({"seconds": float("nan")}, "active time"),
        ({"comment": "x" * 2001}, "at most 2,000"),
        ({"flag": "\0"}, "must be text"),
    ],
)
def test_bad_work_is_refused_with_its_cause_and_stores_nothing(assignment, work, cause):
    with pytest.raises(InputError, match=cause):
        submit_reading(assignment=assignment, **{"marks": TPLO_MARKS, **work})
    assignment.refresh_from_db()
    assert assignment.state == "open"
    assert not Reading.objects.exists()


def test_an_empty_reading_is_refused_even_if_everything_is_optional(db):
    reader = make_member(make_study(SHAPES))
    with pytest.raises(InputError, match="Nothing has been placed"):
        submit_reading(assignment=make_assignment(reader, make_case(reader.study)), marks={})


def test_a_failed_check_needs_confirming_and_moves_no_point(assignment):
    swapped = TPLO_MARKS | points(plateau_cranial=(600, 360), plateau_caudal=(420, 270))
    with pytest.raises(UnconfirmedError, match="swapped") as refusal:
        submit_reading(assignment=assignment, marks=swapped)
    keys = [warning["key"] for warning in refusal.value.warnings]
    reading = submit_reading(assignment=assignment, marks=swapped, confirmed=keys)
    assert reading.marks["plateau_cranial"]["points"] == [[600, 360]]


def test_a_round_takes_only_the_inputs_that_it_asks_for(assignment):
    assignment.round.inputs = ["plateau_cranial", "plateau_caudal"]
    with pytest.raises(InputError, match="does not ask for"):
        submit_reading(assignment=assignment, marks=TPLO_MARKS)
    asked = {key: TPLO_MARKS[key] for key in assignment.round.inputs}
    assert submit_reading(assignment=assignment, marks=asked).marks.keys() == asked.keys()


def test_a_closed_round_takes_no_revision(assignment):
    submit_reading(assignment=assignment, marks=TPLO_MARKS)
    assignment.round.closed_at = timezone.now()
    with pytest.raises(InputError, match="closed"):
        submit_reading(assignment=assignment, marks=MOVED)


def test_a_returned_reading_can_be_handed_back_unchanged(assignment):
    reading = submit_reading(assignment=assignment, marks=TPLO_MARKS)
    return_reading(assignment=assignment, note="Look again", actor=None)
    assert submit_reading(assignment=assignment, marks=TPLO_MARKS, revision=1) == reading
    assignment.refresh_from_db()
    assert assignment.state == "submitted"


def test_skipping_needs_a_reason_and_can_be_taken_back_by_reading(assignment):
    with pytest.raises(InputError, match="reason"):
        skip_assignment(assignment=assignment, reason=" ")
    skip_assignment(assignment=assignment, reason="Implant in the way")
    assignment.refresh_from_db()
    assert (assignment.state, assignment.flag) == ("skipped", "Implant in the way")

    submit_reading(assignment=assignment, marks=TPLO_MARKS)
    assignment.refresh_from_db()
    assert (assignment.state, assignment.flag) == ("submitted", "")
    with pytest.raises(InputError, match="Flag it"):
        skip_assignment(assignment=assignment, reason="Second thoughts")
