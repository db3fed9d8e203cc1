from functools import partial

import pytest
from django.urls import reverse

from annotate.reading.shown import SEEN_RESULTS, turn_json
from annotate.reading.submitting import submit_reading
from annotate.rounds.planning import (
    change_round,
    close_round,
    create_round,
    imported_round,
    reopen_round,
)
from annotate.rounds.queue import next_assignment
from annotate.rounds.screening import exclude_cases, include_cases
from annotate.rounds.turns import return_reading
from annotate.studies.blinding import hidden_cases, is_blinded, note_results_seen, unblind
from annotate.studies.team import change_member, reader_from_file
from annotate.studies.upkeep import lock_study, unlock_study
from tests.factories import TPLO_MARKS, make_case, make_member, make_reading, make_study, points
from tests.rounds.steps import case_ids, let_days_pass, make_cases, make_model, read


@pytest.fixture
def owner(study):
    return make_member(study, "manager", "reader")


def hidden(member):
    return set(hidden_cases(member).values_list("pk", flat=True))


def test_a_case_is_hidden_until_it_has_been_read(study, owner, manager):
    cases = {case.pk for case in make_cases(study, 3)}
    done = read(owner, most=2)

    assert hidden(owner) == cases - set(case_ids(done))
    assert is_blinded(owner)
    assert not is_blinded(manager)
    read(owner)
    assert not is_blinded(owner)


def test_a_returned_reading_hides_its_case_again(study, owner):
    case = make_case(study)
    change_round(round_=study.rounds.get(), actor=None, readers_per_case=1)
    [assignment] = read(owner)

    return_reading(assignment=assignment, note="Look again", actor=None)

    assert hidden(owner) == {case.pk}


def test_cases_stay_hidden_through_a_washout(study, owner):
    make_cases(study, 6)
    create_round(
        study=study, actor=None, repeats=study.rounds.get(), washout_days=28, subset_size=2
    )
    read(owner)
    waiting = hidden(owner)

    let_days_pass(29)

    assert len(waiting) == 2
    assert set(case_ids(read(owner))) == waiting
    assert not is_blinded(owner)


def test_cases_that_have_all_their_readers_are_not_hidden(study, owner, reader):
    cases = {case.pk for case in make_cases(study, 4)}
    change_round(round_=study.rounds.get(), actor=None, readers_per_case=1)
    done = read(reader, most=2)
    # This one could still be abandoned, and so reach the owner.
    next_assignment(reader=reader)

    assert hidden(owner) == cases - set(case_ids(done))


def test_a_campaign_hides_just_the_cases_that_it_would_serve_blind(db):
    study = make_study(kind="campaign")
    study.rounds.update(blind_share=0.4)
    owner = make_member(study, "manager", "reader")
    *suggested, unsuggested = make_cases(study, 25)
    make_model(study, dict.fromkeys(suggested, 1))
    expected = hidden(owner)

    assert not is_blinded(owner)
    assert unsuggested.pk in expected
    assert {turn.case_id for turn in read(owner) if turn.mode == "blind"} == expected


def test_a_campaign_blinds_while_a_colleagues_reading_could_sway(db):
    study = make_study(kind="campaign")
    study.rounds.update(readers_per_case=2)
    owner = make_member(study, "manager", "reader")
    make_case(study)
    read(make_member(study))

    assert is_blinded(owner)


def test_readings_from_a_file_blind_nobody(study, owner):
    film = make_case(study)
    read(owner)
    row_of_a_table = make_case(study, width=0, height=0)
    imported_round(study, 2, "blind")
    for case in (film, row_of_a_table):
        make_reading(reader_from_file(study, "reader_a"), case, round=2)

    assert not is_blinded(owner)


def test_unblinding_is_logged_once(study, owner):
    make_case(study)

    unblind(member=owner)
    unblind(member=owner)

    assert not is_blinded(owner)
    assert study.audit_events.filter(action="member.unblinded", actor=owner).count() == 1


def look(client, name, study, *more):
    assert client.get(reverse(name, args=[study.slug, *more])).status_code == 200


def read_next(member):
    submit_reading(assignment=next_assignment(reader=member), marks=TPLO_MARKS)


def revise(assignment):
    submit_reading(assignment=assignment, marks=TPLO_MARKS | points(tuberosity=(301, 420)))


def unblinded(study):
    events = study.audit_events.filter(action="member.unblinded")
    assert [event.actor for event in events] == list(study.members.exclude(unblinded_at=None))
    return [event.actor for event in events]


@pytest.mark.parametrize("detour", ["close", "lock", "readers", "role", "exclude"])
@pytest.mark.parametrize("looks", [True, False])
def test_a_detour_to_the_results_counts_as_unblinding(
    study, owner, reader, client_of, detour, looks
):
    case, round_ = make_case(study), study.rounds.get()
    read(reader)
    away, back = {
        "close": [partial(change, round_=round_) for change in (close_round, reopen_round)],
        "lock": [partial(change, study=study) for change in (lock_study, unlock_study)],
        "readers": [partial(change_round, round_=round_, reader_ids=i) for i in ([reader.pk], [])],
        "role": [
            partial(change_member, member=owner, roles=roles)
            for roles in (["manager"], ["manager", "reader"])
        ],
        "exclude": [
            partial(exclude_cases, study=study, cases=study.cases.all(), reason="Rotated"),
            partial(include_cases, study=study, cases=study.cases.all()),
        ],
    }[detour]

    away(actor=owner)
    if looks:
        look(client_of(owner), "rounds:review", study, case.pk)
    back(actor=owner)
    read_next(owner)

    assert unblinded(study) == ([owner] if looks else [])


def test_revising_after_an_export_is_unblinding_and_the_room_says_so(study, owner, client_of):
    make_case(study)
    [assignment] = read(owner)
    look(client_of(owner), "exchange:export", study)
    look(client_of(owner), "analysis:report", study)
    assert SEEN_RESULTS not in turn_json(assignment)["notes"]

    look(client_of(owner), "exchange:download", study, "landmarks")
    assert SEEN_RESULTS in turn_json(assignment)["notes"]
    revise(assignment)

    assert unblinded(study) == [owner]
    assert assignment.readings.get(superseded=False).created_at >= owner.unblinded_at


def test_mending_a_slip_unblinds_nobody(study, owner, client_of):
    make_cases(study, 2)
    first, second = read(owner)
    look(client_of(owner), "rounds:review", study, first.case_id)

    revise(second)

    assert unblinded(study) == []


def test_a_repeat_round_added_after_the_results_is_reported_and_hides_them_again(study, owner):
    make_cases(study, 2)
    read(owner)
    note_results_seen(owner)
    create_round(study=study, actor=owner, repeats=study.rounds.get())

    read_next(owner)

    assert unblinded(study) == [owner]
    assert is_blinded(owner)


def test_results_seen_before_a_case_was_read_say_nothing_of_it(study, owner, reader):
    note_results_seen(owner)
    make_case(study)
    read(reader)

    read_next(owner)

    assert unblinded(study) == []


def test_a_reading_of_an_excluded_case_does_not_stand_in_for_one_that_is_left(study):
    member = make_member(study, "manager", "reader")
    make_reading(member, make_case(study, exclusion_reason="Blurred"))
    left = make_case(study)
    assert is_blinded(member)

    make_reading(member, left)
    assert not is_blinded(member)
