from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse
from django.utils import timezone

from annotate.accounts.models import User
from annotate.rounds.chores import do_chores
from annotate.rounds.planning import change_round, create_round
from annotate.rounds.progress import measure_pace, study_progress
from annotate.rounds.queue import next_assignment
from annotate.rounds.reminders import set_reminder_days
from annotate.rounds.screening import exclude_cases
from annotate.rounds.turns import finish_assignment
from tests.factories import make_case, make_member, run_jobs
from tests.rounds.steps import let_days_pass, make_cases, read, submit


def counts(study):
    return [{row.reader: (row.done, row.left) for row in p.readers} for p in study_progress(study)]


def test_what_is_done_and_left_leaves_out_excluded_cases(study, reader, manager):
    make_cases(study, 6)
    excluded, *_ = read(reader, most=3)
    finish_assignment(next_assignment(reader=reader), skipped=True, flag="Too dark")
    cases = study.cases.filter(pk=excluded.case_id)
    exclude_cases(study=study, cases=cases, reason="Rotated", actor=None)

    assert counts(study) == [{reader: (3, 2)}]
    assert len(read(reader)) == 2


def test_free_seats_are_shared_out_so_that_readers_end_level(study):
    ahead, behind, idle = (make_member(study) for _ in range(3))
    make_cases(study, 12)
    change_round(round_=study.rounds.get(), actor=None, readers_per_case=1)
    read(ahead, most=6), read(behind, most=2)

    assert counts(study) == [{ahead: (6, 0), behind: (2, 1), idle: (0, 3)}]


def test_a_repeat_round_counts_what_will_come_round_again(study, reader):
    make_cases(study, 6)
    create_round(study=study, actor=None, repeats=study.rounds.get(), subset_size=4, washout_days=7)

    for _ in range(3):
        assert counts(study)[1] == {reader: (0, 4)}
        read(reader, most=3)


def test_time_left_follows_the_median_time_and_the_cases_a_day(study, reader):
    make_cases(study, 9)
    for seconds in (20, 30, 400):
        submit(next_assignment(reader=reader), seconds=seconds)

    rounds = study_progress(study)
    measure_pace(rounds)

    [row] = rounds[0].readers
    assert (row.pace.seconds, row.seconds_left) == (30, 180)
    assert row.finishes_on == (timezone.now() + timedelta(days=2)).date()


def test_a_flag_is_hidden_from_a_manager_who_has_yet_to_read_the_case(
    study, reader, manager, client_of
):
    make_case(study)
    finish_assignment(next_assignment(reader=reader), skipped=True, flag="Slope over 20")
    url = reverse("rounds:progress", args=[study.slug])

    assert "Slope over 20" in client_of(manager).get(url).text
    assert "Slope over 20" not in client_of(make_member(study, "manager", "reader")).get(url).text


@pytest.mark.parametrize("page", ["studies:overview", "rounds:list", "rounds:progress"])
def test_queries_do_not_grow_with_the_cases(study, reader, manager, client_of, page):
    client, numbers = client_of(manager), []
    for _ in range(2):
        make_cases(study, 4)
        for turn in read(reader):
            finish_assignment(turn, flag="Odd")
        with CaptureQueriesContext(connection) as queries:
            client.get(reverse(page, args=[study.slug]))
        numbers.append(len(queries))

    assert numbers[1] <= numbers[0] <= 16


@pytest.fixture
def with_email(settings, reader):
    settings.EMAIL_CONFIGURED, settings.PUBLIC_URL = True, "https://fiducial.example"
    User.objects.filter(pk=reader.user_id).update(email="reader@fiducial.example")


@pytest.mark.usefixtures("with_email")
def test_a_reminder_goes_once_a_day_to_those_with_cases(study, manager, client_of, mailoutbox):
    finished = make_member(study)
    User.objects.filter(pk=finished.user_id).update(email="finished@fiducial.example")
    make_case(study), read(finished)

    for _ in range(2):
        client_of(manager).post(reverse("rounds:remind", args=[study.slug]))
        run_jobs(may_fail=True)

    page = client_of(manager).get(reverse("rounds:progress", args=[study.slug]))
    assert study.audit_events.filter(action="readers.reminded", actor=manager).count() == 1
    [message] = mailoutbox
    assert message.to == ["reader@fiducial.example"]
    assert f"https://fiducial.example/studies/{study.slug}/read/" in message.body
    assert "nobody to remind" in page.text


@pytest.mark.usefixtures("with_email")
def test_an_idle_reader_hears_when_the_washout_ends(study, reader, mailoutbox):
    make_case(study)
    create_round(study=study, actor=None, repeats=study.rounds.get(), washout_days=28)
    set_reminder_days(study=study, days=7, actor=None)
    study.members.update(joined_at=timezone.now() - timedelta(days=30))
    read(reader)

    sent = []
    for days in (27, 2, 0):
        let_days_pass(days)
        do_chores(), run_jobs()
        sent.append(len(mailoutbox))

    assert sent == [0, 1, 1]


def test_without_email_a_reminder_is_refused_in_words(study, manager, client_of):
    page = client_of(manager).post(reverse("rounds:remind", args=[study.slug]), follow=True)

    assert "Its administrator can set that up" in page.text
