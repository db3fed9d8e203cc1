import pytest
from django.urls import reverse

from annotate.reading.models import Reading
from annotate.rounds.concordance import feedback
from annotate.rounds.planning import create_round, delete_round
from annotate.rounds.queue import next_assignment
from annotate.rounds.screening import keep_case
from annotate.rounds.turns import finish_assignment
from annotate.rounds.waiting import why_nothing
from tests.factories import TPLO_MARKS, make_member, points
from tests.rounds.steps import make_cases, read, submit

# At 0.1 mm a pixel the tuberosity is 5 mm off, which leaves the TPA as it is.
ONE_POINT_OFF = TPLO_MARKS | points(tuberosity=(330, 460))
LEVEL_PLATEAU = TPLO_MARKS | points(plateau_caudal=(600, 270))


@pytest.fixture
def expert(study):
    make_cases(study, 5)
    return make_member(study)


@pytest.fixture
def train(study, expert):
    def created(**settings):
        usual = {"subset_size": 2, "reference": expert, "tolerance": 2}
        return create_round(study=study, purpose="concordance", actor=None, **usual | settings)

    return created


def test_training_cases_come_first_and_stay_out_of_the_results(study, reader, train):
    train()

    turns = read(reader)

    assert [turn.round.purpose for turn in turns] == ["concordance"] * 2 + ["reading"] * 3
    assert len({turn.case_id for turn in turns}) == 5
    assert Reading.objects.counted(study).count() == 3


def test_cases_set_aside_in_screening_are_taken_first_and_given_back(study, train):
    chosen = study.cases.last()
    keep_case(case=chosen, for_concordance=True, actor=None)

    round_ = train(subset_size=1)

    assert list(round_.subset.all()) == [chosen]
    delete_round(round_=round_, actor=None)
    assert study.cases.included().count() == 5


def test_points_are_compared_in_millimetres(reader, expert, train):
    round_ = train()
    read(expert, most=2), read(reader, most=2, marks=ONE_POINT_OFF)

    result = feedback(round_, reader)

    [outside] = [d for d in result.cases[0].differences if not d.within]
    assert (outside.size, outside.unit, result.percent) == (pytest.approx(5), "mm", 80)


def test_a_measurement_can_be_compared_instead(reader, expert, train):
    round_ = train(criterion="tpa")
    read(expert, most=2)
    read(reader, most=1, marks=ONE_POINT_OFF), read(reader, most=1, marks=LEVEL_PLATEAU)

    sizes = [case.differences[0].size for case in feedback(round_, reader).cases]

    assert sizes == pytest.approx([0, -26.565], abs=0.001)


def test_the_pass_mark_waits_for_the_reference_and_then_opens_the_study(reader, expert, train):
    train(pass_percent=80)

    assert len(read(reader, marks=ONE_POINT_OFF)) == 2
    assert "once the reference reader" in why_nothing(reader)
    read(expert, most=2)
    assert len(read(reader)) == 3


@pytest.mark.parametrize("compared", [{}, {"criterion": "tpa"}])
def test_a_skipped_case_counts_against_the_pass_mark(
    study, reader, expert, train, client_of, compared
):
    round_ = train(pass_percent=80, **compared)
    read(expert, most=2)
    finish_assignment(next_assignment(reader=reader), skipped=True, flag="Hard")

    assert len(read(reader)) == 1
    assert feedback(round_, reader).percent == 50
    page = client_of(reader).get(reverse("rounds:concordance", args=[study.slug, round_.pk]))
    assert "1 skipped film counts as outside" in page.text


def test_a_case_that_the_reference_skipped_too_does_not_count(reader, expert, train):
    round_ = train()
    [kept] = read(expert, most=1)
    finish_assignment(next_assignment(reader=expert), skipped=True, flag="Blurred")
    for _ in range(2):
        turn = next_assignment(reader=reader)
        submit(turn) if turn.case == kept.case else finish_assignment(turn, skipped=True)

    assert feedback(round_, reader).percent == 100


def test_a_reader_who_fails_cannot_copy_but_can_be_let_in(
    study, reader, expert, manager, train, client_of
):
    round_ = train(pass_percent=81)
    read(expert)
    for turn in read(reader, marks=ONE_POINT_OFF):
        submit(turn, TPLO_MARKS)

    assert next_assignment(reader=reader) is None
    assert "pass mark of 81%" in why_nothing(reader)
    client_of(manager).post(reverse("rounds:admit", args=[study.slug, round_.pk, reader.pk]))
    assert next_assignment(reader=reader)
    assert study.audit_events.filter(action="concordance.waived", actor=manager).exists()


def test_feedback_is_only_for_its_reader_once_finished_and_for_a_manager(
    study, reader, expert, manager, train, client_of
):
    round_ = train()
    colleague, reading_manager = make_member(study), make_member(study, "manager", "reader")
    read(expert, most=2)
    [first] = read(reader, most=1)
    url = reverse("rounds:feedback", args=[study.slug, round_.pk, first.token])

    assert client_of(reader).get(url).status_code == 404
    read(reader, most=1)
    viewers = (reader, manager, colleague, reading_manager)
    assert [client_of(who).get(url).status_code for who in viewers] == [200, 200, 404, 404]
    page = client_of(colleague).get(reverse("rounds:concordance", args=[study.slug, round_.pk]))
    assert [row[0] for row in page.context["rows"]] == [colleague]
