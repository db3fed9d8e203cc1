import pytest

from annotate.rounds.planning import (
    change_round,
    close_round,
    create_round,
    imported_round,
    reopen_round,
)
from annotate.rounds.queue import next_assignment
from annotate.rounds.turns import return_reading
from annotate.studies.blinding import hidden_cases, is_blinded, unblind
from annotate.studies.team import change_member, reader_from_file
from annotate.studies.upkeep import lock_study, unlock_study
from tests.factories import make_case, make_member, make_reading, make_study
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


@pytest.mark.parametrize("detour", ["close", "lock", "readers", "role"])
def test_a_detour_to_the_results_counts_as_unblinding(study, owner, reader, detour):
    make_case(study)
    read(reader)
    if detour == "close":
        close_round(round_=study.rounds.get(), actor=owner)
        reopen_round(round_=study.rounds.get(), actor=owner)
    elif detour == "lock":
        lock_study(study=study, actor=owner)
        unlock_study(study=study, actor=owner)
    elif detour == "readers":
        change_round(round_=study.rounds.get(), actor=owner, reader_ids=[reader.pk])
        change_round(round_=study.rounds.get(), actor=owner, reader_ids=[])
    else:
        change_member(member=owner, roles=["manager"], actor=owner)
        change_member(member=owner, roles=["manager", "reader"], actor=owner)

    assert list(study.members.exclude(unblinded_at=None)) == [owner]
    assert study.audit_events.filter(action="member.unblinded").count() == 1


def test_becoming_a_reader_before_anybody_has_read_unblinds_nobody(study, manager):
    make_case(study)

    change_member(member=manager, roles=["manager", "reader"], actor=manager)

    manager.refresh_from_db()
    assert is_blinded(manager)
