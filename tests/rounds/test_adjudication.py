import pytest
from django.urls import reverse

from annotate.analysis.refresh import schedule_refresh
from annotate.rounds.adjudication import (
    anonymous_readings,
    disputed,
    inputs_to_settle,
    next_adjudication,
    start_adjudication,
)
from annotate.rounds.turns import finish_assignment
from morphometry.errors import InputError
from tests.factories import TPLO_MARKS, make_case, make_member, make_reading, points, run_jobs
from tests.rounds.steps import submit


def disagree(study, *offsets):
    """A case for each offset, by which its second reader's tuberosity is off, in pixels."""
    first, second = make_member(study, name="reader_a"), make_member(study, name="reader_b")
    cases = [make_case(study) for _ in offsets]
    for case, offset in zip(cases, offsets, strict=True):
        make_reading(first, case)
        make_reading(second, case, TPLO_MARKS | points(tuberosity=(300 + offset, 420)))
    schedule_refresh(study), run_jobs()
    return cases


@pytest.fixture
def adjudicator(study):
    return make_member(study, "adjudicator")


def test_the_queue_is_worst_first_and_names_nobody(study, adjudicator, client_of):
    slight, agreed, worst = disagree(study, 10, 0, 80)

    page = client_of(adjudicator).get(reverse("rounds:adjudication", args=[study.slug]))

    rows = [(consensus.case, spread) for consensus, (_, spread) in page.context["rows"]]
    assert rows == [(worst, 4), (slight, 0.5)]
    assert not any(name in page.text for name in ("reader_a", "reader_b", worst.name, agreed.name))


def test_the_room_shows_readings_in_an_order_that_tells_nothing(study, adjudicator, client_of):
    cases = disagree(study, *[10] * 24)

    page = client_of(adjudicator).post(
        reverse("rounds:adjudicate_next", args=[study.slug]), follow=True
    )
    turns = [start_adjudication(adjudicator=adjudicator, case=case) for case in cases]

    assert "Reading 2" in page.text
    assert "reader_a" not in page.text
    assert {anonymous_readings(turn)[0]["marks"] == TPLO_MARKS for turn in turns} == {True, False}


def test_an_adjudication_settles_the_case(study, adjudicator):
    [case] = disagree(study, 80)

    submit(next_adjudication(adjudicator=adjudicator))

    assert not disputed(study).exists()
    schedule_refresh(study), run_jobs()
    assert case.consensuses.get(preferred=True).basis == "adjudicated"


def test_an_adjudicator_is_asked_only_for_what_the_readers_placed(study, reader, adjudicator):
    case = make_case(study)
    make_reading(reader, case, points(tuberosity=(300, 420), eminence=(500, 300)))

    turn = start_adjudication(adjudicator=adjudicator, case=case)

    assert inputs_to_settle(turn) == ["eminence", "tuberosity"]


def test_adjudicators_get_different_cases_and_may_skip(study, adjudicator):
    slight, worst = disagree(study, 10, 80)
    colleague = make_member(study, "adjudicator")

    mine = next_adjudication(adjudicator=adjudicator)
    assert (mine.case, next_adjudication(adjudicator=colleague).case) == (worst, slight)
    finish_assignment(mine, skipped=True, flag="Not sure")
    assert next_adjudication(adjudicator=adjudicator) is None
    assert next_adjudication(adjudicator=colleague).case == worst


def test_a_case_still_to_be_read_blind_cannot_be_adjudicated(study, client_of):
    [case] = disagree(study, 80)
    reads_too = make_member(study, "adjudicator", "reader")

    page = client_of(reads_too).get(reverse("rounds:adjudication", args=[study.slug]))
    assert page.context["rows"] == []
    assert next_adjudication(adjudicator=reads_too) is None
    with pytest.raises(InputError, match="read blind"):
        start_adjudication(adjudicator=reads_too, case=case)
