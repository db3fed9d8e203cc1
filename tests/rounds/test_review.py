import pytest
from django.urls import reverse

from annotate.analysis.refresh import schedule_refresh
from annotate.reading.models import Reading
from annotate.rounds.queue import next_assignment
from tests.factories import TPLO_MARKS, make_case, make_member, make_study, points, run_jobs
from tests.rounds.steps import make_cases, make_model, read


@pytest.fixture
def case(study):
    return make_case(study, name="film_of_a_patient")


def review(case):
    return reverse("rounds:review", args=[case.study.slug, case.pk])


def test_all_readers_the_consensus_and_the_model_are_shown(study, case, manager, client_of):
    read(make_member(study, name="Reader 1"))
    level = TPLO_MARKS | points(plateau_caudal=(600, 270))
    read(make_member(study, name="Reader 2"), marks=level)
    make_model(study, {case: 1})
    schedule_refresh(study), run_jobs()

    page = client_of(manager).get(review(case)).context

    # The consensus plateau falls 45 px over 180, and atan(1/4) is 14.0°.
    assert [(source.label, values[0]) for source, values in page["table"]] == [
        ("Reader 1", "26.6°"),
        ("Reader 2", "0.0°"),
        ("Consensus", "14.0°"),
        ("Model 1", "26.6°"),
    ]
    assert len(page["film"]["readers"]) == 4


def test_who_may_review(study, case, reader, manager, client_of):
    read(reader)
    analyst, blinded = make_member(study, "analyst"), make_member(study, "manager", "reader")
    others = (make_member(study, "adjudicator"), make_member(make_study(), "manager"))

    pages = [client_of(m).get(review(case)) for m in (manager, analyst, reader, blinded, *others)]

    assert [page.status_code for page in pages] == [200, 200, 403, 403, 403, 404]
    assert [case.name in page.text for page in pages] == [True] + [False] * 5


def test_a_case_of_values_alone_is_reviewed_without_a_film(study, manager, client_of):
    page = client_of(manager).get(review(make_case(study, width=0, height=0)))

    assert "has no film" in page.text


def test_a_returned_reading_comes_first_and_counts_meanwhile(study, reader, manager, client_of):
    make_cases(study, 3)
    turn, _ = read(reader, most=2)
    url = reverse("rounds:return", args=[study.slug, turn.case_id, turn.readings.get().pk])

    assert "Say what" in client_of(manager).post(url, {"note": " "}, follow=True).text
    page = client_of(manager).post(url, {"note": "<b>Check</b> the plateau"}, follow=True)

    returned = next_assignment(reader=reader)
    assert (returned, returned.return_note) == (turn, "<b>Check</b> the plateau")
    assert Reading.objects.counted(study).count() == 2
    assert "&lt;b&gt;Check" in page.text
