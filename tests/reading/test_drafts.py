import pytest

from annotate.reading.models import Draft
from tests.factories import TPLO_MARKS, make_assignment, make_case
from tests.reading.room import post

POINT = {"points": [[10, 20]]}


@pytest.fixture
def assignment(reader):
    return make_assignment(reader, make_case(reader.study))


@pytest.fixture
def save(client_of, assignment):
    client = client_of(assignment.reader)
    return lambda changes, revision=0: post(
        client, assignment, "draft", changes=changes, revision=revision
    )


def test_saves_from_two_tabs_add_up(save, client_of, assignment):
    save({"marks.eminence": POINT, "comment": "One"})
    merged = save({"marks.tuberosity": POINT, "comment": "Two"}).json()["draft"]
    assert merged == {"marks.eminence": POINT, "marks.tuberosity": POINT, "comment": "Two"}
    assert post(client_of(assignment.reader), assignment, "open").json()["turn"]["draft"] == merged


def test_a_removed_mark_is_remembered_as_removed(save):
    save({"marks.eminence": POINT})
    assert save({"marks.eminence": None}).json()["draft"] == {"marks.eminence": None}


def test_a_draft_outlives_a_change_in_what_the_round_asks_for(save, assignment):
    save({"marks.eminence": POINT, "marks.tuberosity": POINT})
    assignment.round.inputs = ["eminence"]
    assignment.round.save()
    assert save({"marks.tuberosity": None}).json()["draft"] == {"marks.eminence": POINT}


def test_a_save_that_arrives_after_submitting_is_turned_away(save, client_of, assignment):
    save({"marks.eminence": POINT})
    post(client_of(assignment.reader), assignment, "submit", marks=TPLO_MARKS)
    late = save({"marks.eminence": POINT})
    assert (late.status_code, late.json()["kind"]) == (409, "outdated")
    assert not Draft.objects.exists()
    assert save({"marks.eminence": POINT}, revision=1).status_code == 200


@pytest.mark.parametrize(
    "changes",
    [
        {"marks.eminence": {"points": [[None, 1]]}},
        {"marks.eminence": {"points": [[float("nan"), 1]]}},
        {"marks.eminence": {**POINT, "padding": float("nan")}},
        {"marks.elbow": POINT},
        {"answers.mood": "fine"},
        {"comment": 3},
        {"seconds": -1},
        {"accepted": [["eminence"]]},
        {"anything": "else"},
    ],
)
def test_a_bad_change_is_refused_and_the_draft_stays(save, changes):
    save({"comment": "Kept"})
    reply = save({"flag": "Lost with the rest", **changes})
    assert (reply.status_code, reply.json()["kind"]) == (400, "refused")
    assert Draft.objects.get().fields == {"comment": "Kept"}
