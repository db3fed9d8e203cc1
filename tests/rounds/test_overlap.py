from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from itertools import combinations

import pytest
from django.db import connection

from annotate.rounds import draws
from annotate.rounds.models import Assignment
from annotate.rounds.planning import change_round
from annotate.rounds.queue import next_assignment
from annotate.rounds.turns import finish_assignment, open_assignment, return_reading
from annotate.rounds.waiting import why_nothing
from annotate.studies.team import remove_member
from morphometry.errors import InputError
from tests.factories import make_case, make_member
from tests.rounds.steps import case_ids, let_days_pass, make_cases, read, submit


def limit(study, readers_per_case, **settings):
    round_ = study.rounds.get()
    change_round(round_=round_, actor=None, readers_per_case=readers_per_case, **settings)


def readers_of_each_case(study):
    submitted = Assignment.objects.filter(round__study=study, state="submitted")
    return Counter(submitted.values_list("case", flat=True))


@pytest.mark.parametrize(("readers", "size"), [(3, 2), (5, 2), (6, 3), (7, 6)])
def test_panels_hold_every_pair_equally_often(readers, size):
    panels = draws.panels(readers=readers, size=size)
    pairs = Counter(pair for panel in panels for pair in combinations(sorted(panel), 2))

    assert {len(panel) for panel in panels} == {size}
    assert len(pairs) == readers * (readers - 1) // 2
    assert len(set(pairs.values())) == 1


def test_a_large_team_gets_a_sample_of_panels_with_equal_loads():
    panels = draws.panels(readers=40, size=5)

    assert set(Counter(reader for panel in panels for reader in panel).values()) == {200}


def test_overlap_is_balanced_even_if_readers_work_one_after_another(study):
    readers = [make_member(study) for _ in range(3)]
    make_cases(study, 36)
    limit(study, 2)

    first = set(case_ids(read(readers[0])))
    assert "read your share" in why_nothing(readers[0])
    shares = [first, *(set(case_ids(read(reader))) for reader in readers[1:])]

    assert list(readers_of_each_case(study).values()) == [2] * 36
    assert all(abs(len(a & b) - 12) <= 2 for a, b in combinations(shares, 2))


def test_without_balance_a_quick_reader_may_take_every_case(study):
    readers = [make_member(study) for _ in range(3)]
    make_cases(study, 6)
    limit(study, 2, balanced=False)

    assert [len(read(reader)) for reader in readers] == [6, 6, 0]


def test_a_reader_who_joins_or_leaves_midway_leaves_no_case_short(study, manager):
    readers = [make_member(study) for _ in range(3)]
    make_cases(study, 24)
    limit(study, 2)
    for reader in readers:
        read(reader, most=3)
        next_assignment(reader=reader)

    remove_member(member=readers.pop(), actor=manager)
    readers += [make_member(study), make_member(study)]

    assert all(read(reader) for reader in readers)
    assert list(readers_of_each_case(study).values()) == [2] * 24


def test_a_skipped_case_goes_to_a_reader_outside_its_panel(study):
    readers = [make_member(study) for _ in range(3)]
    make_case(study)
    limit(study, 2)
    turns = {reader: next_assignment(reader=reader) for reader in readers}
    [outsider] = [reader for reader in readers if not turns[reader]]
    skipped = next(turn for turn in turns.values() if turn)

    finish_assignment(skipped, skipped=True, flag="Not sure")

    assert next_assignment(reader=outsider)
    with pytest.raises(InputError, match="gone to another reader"):
        submit(skipped)


def test_an_abandoned_case_goes_back_to_the_pool(study, reader):
    other = make_member(study)
    make_case(study)
    limit(study, 1)
    abandoned = next_assignment(reader=reader)

    let_days_pass(1.9)
    assert next_assignment(reader=other) is None
    let_days_pass(0.2)
    assert len(read(other)) == 1
    assert next_assignment(reader=reader) is None
    with pytest.raises(InputError, match="gone to another reader"):
        submit(abandoned)


def test_a_reader_gets_an_abandoned_case_back_with_its_token(study, reader):
    other = make_member(study)
    make_case(study)
    limit(study, 1)
    abandoned = next_assignment(reader=reader)
    let_days_pass(3)
    finish_assignment(next_assignment(reader=other), skipped=True, flag="Not sure")

    assert next_assignment(reader=reader).token == abandoned.token


@pytest.mark.parametrize("claim", ["opened again", "returned"])
def test_a_case_in_use_is_not_abandoned(study, reader, claim):
    make_case(study)
    limit(study, 1)
    assignment = next_assignment(reader=reader)
    if claim == "returned":
        submit(assignment)
        return_reading(assignment=assignment, note="Look again", actor=None)
    let_days_pass(3)
    if claim == "opened again":
        assignment.refresh_from_db()
        open_assignment(assignment)

    assert next_assignment(reader=make_member(study)) is None


@pytest.mark.django_db(transaction=True)
def test_readers_who_race_never_exceed_the_limit(study):
    readers = [make_member(study) for _ in range(8)]
    make_cases(study, 12)
    limit(study, 2, balanced=False)

    def take_all(reader):
        taken = []
        while assignment := next_assignment(reader=reader, besides=taken):
            taken.append(assignment.token)
        connection.close()

    # Each reader has two tabs open.
    with ThreadPoolExecutor(16) as threads:
        list(threads.map(take_all, readers * 2))

    assert list(Counter(Assignment.objects.values_list("case", flat=True)).values()) == [2] * 12
