import itertools

import pytest
from django.utils import timezone

from annotate.learning.models import Suggestion
from annotate.rounds import pool, queue
from annotate.rounds.models import Round
from annotate.rounds.planning import change_round
from annotate.rounds.queue import next_assignment
from annotate.rounds.turns import finish_assignment
from tests.factories import TPLO_MARKS, make_case, make_member, make_study
from tests.rounds.steps import case_ids, make_cases, make_model, read


@pytest.fixture
def study(db):
    study = make_study(kind="campaign")
    study.rounds.update(blind_share=0)
    return study


def test_before_there_is_a_model_cases_are_read_blind(study, reader):
    make_case(study)
    assignment = next_assignment(reader=reader)

    assert (assignment.mode, assignment.suggestion, assignment.randomised) == ("blind", None, False)


def test_the_most_useful_suggestions_come_first_as_they_arrive(study, reader):
    a, b, c, d, e = make_cases(study, 5)
    read_blind = read(reader, most=1)[0].case
    a, b, c, d = (case for case in (a, b, c, d, e) if case != read_blind)
    model = make_model(study, {a: 1, b: 3, c: 2, read_blind: 9})

    first = read(reader, most=1)
    Suggestion.objects.create(model_version=model, case=d, marks=TPLO_MARKS, usefulness=2.5)
    served = first + read(reader)

    assert case_ids(served) == [b.pk, d.pk, c.pk, a.pk]
    assert {(turn.mode, turn.suggestion.model_version) for turn in served} == {("assisted", model)}


def test_the_order_holds_from_deck_to_deck_and_a_freed_case_is_not_lost(study, reader, monkeypatch):
    monkeypatch.setattr(queue, "DECK_SIZE", 2)
    cases = make_cases(study, 7)
    make_model(study, dict(zip(cases, [9, 5, 4, 3, 3, 3, 1], strict=True)))
    held = next_assignment(reader=make_member(study))

    served = read(reader, most=1)
    finish_assignment(held, skipped=True, flag="Not sure")
    served += read(reader)

    assert [turn.suggestion.usefulness for turn in served] == [5, 4, 3, 3, 3, 1, 9]


def test_a_newcomer_to_a_large_round_starts_where_the_others_are(study, reader, monkeypatch):
    monkeypatch.setattr(queue, "SAMPLE_SIZE", 2)
    monkeypatch.setattr(queue, "RECENT_TURNS", 1)
    study.rounds.update(mode="assisted", readers_per_case=1)
    cases = make_cases(study, 9)
    make_model(study, {case: -at for at, case in enumerate(cases)})
    turns = read(reader, most=7)
    assert [turn.case for turn in turns] == cases[:7]
    turns[4].delete()

    assert [turn.case for turn in read(make_member(study))] == [*cases[7:], cases[4]]


def test_a_new_model_does_not_change_a_case_in_hand(study, reader):
    case = make_case(study)
    old = make_model(study, {case: 1})
    next_assignment(reader=reader)
    make_model(study, {case: 1})

    assert next_assignment(reader=reader).suggestion.model_version == old


def test_an_earlier_model_stands_in_until_the_new_one_reaches_a_case(study, reader):
    reached, behind = make_cases(study, 2)
    old = make_model(study, {reached: 1, behind: 9})
    new = make_model(study, {reached: 1})

    assert [turn.suggestion.model_version for turn in read(reader)] == [new, old]


@pytest.mark.parametrize("fields", [{"withdrawn_at": timezone.now()}, {"kind": "outside"}])
def test_withdrawn_and_outside_models_do_not_stand_in(study, reader, fields):
    make_model(study, {make_case(study): 1}, **fields)
    make_model(study, {})

    assert next_assignment(reader=reader).mode == "blind"


def test_a_blind_round_never_gets_a_suggestion(study, reader):
    make_model(study, {make_case(study): 1})
    change_round(round_=study.rounds.get(), actor=None, mode="blind")

    assert next_assignment(reader=reader).suggestion is None


def test_a_case_is_randomised_once_for_all_its_readers(study, reader):
    make_model(study, dict.fromkeys(make_cases(study, 30), 1))
    change_round(round_=study.rounds.get(), actor=None, blind_share=0.5, readers_per_case=None)

    mine, theirs = read(reader), read(make_member(study))

    assert {t.case_id: t.mode for t in mine} == {t.case_id: t.mode for t in theirs}
    assert {(t.mode, bool(t.suggestion), t.randomised) for t in mine} == {
        ("blind", False, True),
        ("assisted", True, True),
    }


@pytest.mark.parametrize("seed", range(5))
def test_the_draw_gives_the_share_and_neighbours_are_independent(seed):
    round_ = Round(seed=seed, blind_share=0.2)
    blind = [pool.is_drawn_blind(round_, case_id) for case_id in range(20_000)]
    both = [a and b for a, b in itertools.pairwise(blind)]

    assert sum(blind) / len(blind) == pytest.approx(0.2, abs=0.01)
    assert sum(both) / len(both) == pytest.approx(0.04, abs=0.006)
