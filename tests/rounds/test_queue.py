import pytest
from django.urls import reverse
from django.utils import timezone

from annotate.rounds import queue
from annotate.rounds.planning import change_round, close_round, create_round
from annotate.rounds.queue import next_assignment
from annotate.rounds.screening import exclude_cases
from annotate.rounds.turns import finish_assignment
from annotate.rounds.waiting import why_nothing
from annotate.studies.upkeep import lock_study
from morphometry.errors import InputError
from tests.factories import make_case, make_member, make_reading, make_study
from tests.rounds.steps import case_ids, make_cases, read, submit


def test_each_reader_and_round_has_its_own_order_of_every_case(study, reader, monkeypatch):
    monkeypatch.setattr(queue, "DECK_SIZE", 4)
    monkeypatch.setattr(queue, "SAMPLE_SIZE", 7)
    imported = [case.pk for case in make_cases(study, 20)]
    create_round(study=study, actor=None)

    mine, theirs = case_ids(read(reader)), case_ids(read(make_member(study), most=20))

    orders = [imported, mine[:20], mine[20:], theirs]
    assert all(sorted(order) == imported for order in orders)
    assert len({tuple(order) for order in orders}) == 4
    assert why_nothing(reader) == "You have read every case. Thank you."


def test_asking_again_gives_the_same_case_and_preloading_the_next(study, reader):
    make_cases(study, 3)
    first = next_assignment(reader=reader)
    second = next_assignment(reader=reader, besides=[first.token])

    assert next_assignment(reader=reader) == first != second
    assert next_assignment(reader=reader, besides=[first.token]) == second
    submit(first)
    assert next_assignment(reader=reader) == second


def test_cases_added_midway_are_served(study, reader):
    make_cases(study, 3)
    read(reader, most=1)
    late = make_case(study)

    assert late.pk in case_ids(read(reader))


def test_only_the_studys_included_films_are_served(study, reader):
    make_case(make_study())
    make_case(study, exclusion_reason="Rotated")
    make_case(study, for_concordance=True)
    make_case(study, width=0, height=0)
    film = make_case(study)

    assert case_ids(read(reader)) == [film.pk]


def test_a_film_that_may_name_its_patient_waits_for_a_manager(study, reader, manager, client_of):
    case = make_case(study, burned_in=True)
    review = reverse("rounds:review", args=[study.slug, case.pk])

    assert next_assignment(reader=reader) is None
    assert "identifying text" in why_nothing(reader)
    assert client_of(make_member(study, "analyst")).get(review).context["film"] is None
    assert "1 film may show" in client_of(manager).get(study.get_absolute_url()).text
    study.cases.update(burned_in=False)
    assert next_assignment(reader=reader).case == case


def test_a_case_excluded_midway_leaves_the_queue_and_the_readers_hands(study, reader):
    make_cases(study, 4)
    in_hand = next_assignment(reader=reader)
    exclude_cases(study=study, cases=study.cases.all(), reason="Rotated", actor=None)

    assert next_assignment(reader=reader) is None
    in_hand.refresh_from_db()
    with pytest.raises(InputError, match="excluded"):
        submit(in_hand)


def test_a_case_imported_as_read_is_not_served_again(study, reader):
    cases = make_cases(study, 3)
    [first] = read(reader, most=1)
    for case in cases:
        if case.pk != first.case_id:
            make_reading(reader, case)

    assert next_assignment(reader=reader) is None


def test_a_skipped_case_does_not_come_back(study, reader):
    make_case(study)
    finish_assignment(next_assignment(reader=reader), skipped=True, flag="Too dark")

    assert next_assignment(reader=reader) is None


def test_a_closed_round_serves_and_takes_nothing(study, reader):
    make_cases(study, 2)
    in_hand = next_assignment(reader=reader)
    close_round(round_=in_hand.round, actor=None)

    assert next_assignment(reader=reader) is None
    assert "No round is open" in why_nothing(reader)
    with pytest.raises(InputError, match="closed"):
        submit(in_hand)


def test_a_locked_study_serves_and_takes_nothing(study, reader):
    make_cases(study, 2)
    in_hand = next_assignment(reader=reader)
    lock_study(study=study, actor=None)

    assert next_assignment(reader=reader) is None
    assert "locked" in why_nothing(reader)
    with pytest.raises(InputError, match="locked"):
        submit(in_hand)


def test_only_a_rounds_readers_are_served(study, reader, manager):
    make_case(study)
    other, removed = make_member(study), make_member(study)
    removed.removed_at = timezone.now()
    change_round(round_=study.rounds.get(), actor=None, reader_ids=[reader.pk, removed.pk])

    served = [bool(next_assignment(reader=member)) for member in (reader, other, removed, manager)]
    assert served == [True, False, False, False]


def test_an_empty_study_says_so(reader):
    assert "no films yet" in why_nothing(reader)


def test_the_next_case_takes_few_queries(study, reader, django_assert_num_queries):
    make_cases(study, 3)
    read(reader, most=1)

    # Rounds, assignments in hand, the case and the insert; the other two are a savepoint.
    with django_assert_num_queries(6):
        next_assignment(reader=reader)
