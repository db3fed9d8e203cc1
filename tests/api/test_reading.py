import pytest

from tests.api.calling import Caller, ok, refusal
from tests.factories import TPLO_MARKS, make_case, make_member, make_reading, points


def take(caller):
    turn = ok(caller.post("assignments/next/"))["assignment"]
    return turn, f"assignments/{turn['token']}/"


def test_a_reading_is_measured_and_only_ever_superseded(api, reader, study):
    make_case(study)
    caller = Caller(reader)
    _, path = take(caller)
    moved = TPLO_MARKS | points(tuberosity=(301, 420))

    assert ok(caller.post(f"{path}submit/", marks=TPLO_MARKS)) == {"revision": 1}
    assert ok(caller.post(f"{path}submit/", marks=TPLO_MARKS)) == {"revision": 1}
    assert refusal(caller.post(f"{path}submit/", marks=moved, revision=0)) == (409, "outdated")
    assert ok(caller.post(f"{path}submit/", marks=moved, revision=1)) == {"revision": 2}

    [reading] = ok(api.get("readings/"))["results"]
    assert reading["measurements"]["values"]["tpa"] == pytest.approx(26.565, abs=1e-3)
    assert ok(caller.post("assignments/next/")) == {
        "assignment": None,
        "reason": "You have read every case. Thank you.",
    }


def test_a_failed_check_has_to_be_confirmed_by_its_key(reader, study):
    make_case(study)
    caller = Caller(reader)
    _, path = take(caller)
    swapped = TPLO_MARKS | points(plateau_cranial=(600, 360), plateau_caudal=(420, 270))
    reply = caller.post(f"{path}submit/", marks=swapped)
    assert refusal(reply) == (400, "unconfirmed")
    ok(caller.post(f"{path}submit/", marks=swapped, confirmed=list(reply.json()["fields"])))


def test_a_skip_reaches_the_manager(api, reader, study):
    case, caller = make_case(study), Caller(reader)
    ok(caller.post(f"{take(caller)[1]}skip/", reason="Blurred"))
    [flag] = ok(api.get("progress/flags/"))["results"]
    assert (flag["case"], flag["flag"]) == (case.pk, "Blurred")
    assert ok(api.get("progress/"))["rounds"][0]["readers"][0]["skipped"] == 1


def test_an_assignment_has_no_field_that_could_name_its_case(reader, study):
    make_case(study)
    turn, _ = take(Caller(reader))
    assert turn.keys() == {
        *("token", "mode", "state", "title", "asked", "film", "revision", "marks", "answers"),
        *("comment", "draft", "suggestion", "notes", "others"),
    }
    assert turn["film"].keys() == {"width", "height", "bits", "levels", "window", "spacing"}


def test_a_reading_manager_gets_results_only_by_unblinding_on_the_record(reader, study):
    make_reading(reader, make_case(study))
    caller = Caller(make_member(study, "manager", "reader"))
    assert refusal(caller.get("readings/")) == (403, "blinded")
    ok(caller.post("unblind/"))
    assert len(ok(caller.get("readings/"))["results"]) == 1
    assert len(ok(caller.get("audit/", action="member.unblinded"))["results"]) == 1


def test_reading_blind_after_fetching_the_results_is_on_the_record(reader, study):
    make_reading(reader, make_case(study))
    manager = make_member(study, "manager")
    caller = Caller(manager)
    ok(caller.get("readings/"))
    ok(caller.send("patch", f"members/{manager.pk}/", roles=["manager", "reader"]))
    ok(caller.post(f"{take(caller)[1]}submit/", marks=TPLO_MARKS))
    assert ok(caller.get(""))["unblinded_at"]


def test_suggestions_for_cases_drawn_blind_are_left_out_although_nothing_is_read_yet(api, study):
    cases = [make_case(study) for _ in range(30)]
    suggestions = [{"case": case.pk, "marks": TPLO_MARKS} for case in cases]
    ok(api.post("suggestions/", model="Outside", suggestions=suggestions))
    ok(api.post("models/1/make-current/"))
    ok(api.send("patch", f"rounds/{study.rounds.get().pk}/", mode="assisted", blind_share=0.5))
    study.rounds.update(seed=12345678901234)
    caller = Caller(make_member(study, "manager", "reader"))

    listed = {entry["case"] for entry in ok(caller.get("models/1/suggestions/"))["results"]}
    for _ in cases:
        ok(caller.post(f"{take(caller)[1]}skip/", reason="Only looking"))
    assisted = study.cases.filter(assignments__mode="assisted")
    assert listed == set(assisted.values_list("pk", flat=True))
    assert 0 < len(listed) < len(cases)
