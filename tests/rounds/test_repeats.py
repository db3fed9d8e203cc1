from datetime import timedelta

import pytest
from django.utils import timezone

from annotate.rounds.planning import change_round, create_round
from annotate.rounds.queue import next_assignment
from annotate.rounds.turns import accessible_assignments, open_assignment, return_reading
from annotate.rounds.waiting import why_nothing
from morphometry.errors import InputError
from tests.factories import make_case, make_member
from tests.rounds.steps import case_ids, let_days_pass, make_cases, read


def repeat(study, **settings):
    return create_round(study=study, actor=None, repeats=study.rounds.get(number=1), **settings)


def test_the_washout_runs_for_each_reader_and_case(study, reader):
    other = make_member(study)
    make_cases(study, 4)
    repeat(study, washout_days=28)
    early = read(reader, most=2)
    let_days_pass(10)
    late = read(reader)
    read(other)

    let_days_pass(17)
    assert read(reader) == []
    tomorrow = timezone.now() + timedelta(days=1)
    assert f"Round 2 opens for you on {tomorrow.day} {tomorrow:%B %Y}" in why_nothing(reader)
    let_days_pass(2)
    assert sorted(case_ids(read(reader))) == sorted(case_ids(early))
    assert read(other) == []
    let_days_pass(10)
    assert sorted(case_ids(read(reader))) == sorted(case_ids(late))


def test_looking_at_an_earlier_reading_starts_the_washout_again(study, reader):
    make_case(study)
    repeat(study, washout_days=28)
    [first] = read(reader)
    let_days_pass(30)

    first.refresh_from_db()
    open_assignment(first)

    assert next_assignment(reader=reader) is None


def test_a_subset_is_the_same_for_every_reader_and_ignores_later_cases(study, reader):
    make_cases(study, 12)
    second = repeat(study, subset_size=4)
    late = make_case(study)

    repeated = [
        {turn.case_id for turn in read(member) if turn.round == second}
        for member in (reader, make_member(study))
    ]

    assert repeated[0] == repeated[1]
    assert len(repeated[0]) == 4
    assert late.pk not in repeated[0]


def test_a_reader_repeats_only_their_own_cases(study, reader):
    make_cases(study, 6)
    change_round(round_=study.rounds.get(), actor=None, readers_per_case=1)
    mine = read(reader, most=2)
    read(make_member(study))
    repeat(study)

    assert sorted(case_ids(read(reader))) == sorted(case_ids(mine))


def test_a_case_in_hand_is_not_preloaded_for_the_next_round(study, reader):
    make_case(study)
    create_round(study=study, actor=None)
    in_hand = next_assignment(reader=reader)

    assert next_assignment(reader=reader, besides=[in_hand.token]) is None


def test_an_earlier_reading_is_out_of_reach_once_the_case_comes_again(study, reader):
    make_case(study)
    repeat(study)
    [first] = read(reader, most=1)
    assert list(accessible_assignments(reader)) == [first]

    second = next_assignment(reader=reader)

    assert list(accessible_assignments(reader)) == [second]
    with pytest.raises(InputError, match="later round"):
        return_reading(assignment=first, note="Look again", actor=None)
