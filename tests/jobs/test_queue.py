import threading
import time
from datetime import timedelta

import pytest
from django.db import connection, transaction
from django.utils import timezone

from annotate.jobs import waking
from annotate.jobs.models import Job
from annotate.jobs.queue import enqueue, finish, finishing_jobs
from annotate.jobs.work import claim, perform, run_job
from morphometry.errors import InputError

pytestmark = pytest.mark.django_db


def adding(a=1, **options):
    return enqueue("tests.jobs.handlers.add", title="Adding", a=a, b=2, **options)


def in_thread(function):
    def run():
        try:
            function()
        finally:
            connection.close()

    thread = threading.Thread(target=run)
    thread.start()
    return thread


def test_asking_again_gives_the_waiting_job_in_one_query(django_assert_num_queries):
    first = adding()
    with django_assert_num_queries(1):
        assert adding() == first
    assert adding(a=5) != first


def test_a_twin_waits_until_the_running_one_ends():
    running = claim(adding().pk)
    twin = adding()
    assert twin != running.job
    assert not Job.objects.ready()
    assert claim(twin.pk) is None
    perform(running)
    assert list(Job.objects.ready()) == [twin]


def test_a_delayed_job_is_brought_forward_by_someone_who_cannot_wait():
    job = adding(delay=60)
    assert not Job.objects.ready()
    assert adding() == job
    assert list(Job.objects.ready()) == [job]


@pytest.mark.django_db(transaction=True)
def test_a_twin_is_not_claimed_before_the_transaction_that_asked_for_it_commits():
    job, events = adding(), []
    with transaction.atomic():
        assert adding() == job
        worker = in_thread(lambda: events.append(claim(job.pk) and "claimed"))
        worker.join(0.3)
        events.append("committed")
    worker.join()
    assert events == ["committed", "claimed"]


@pytest.mark.django_db(transaction=True)
def test_enqueueing_does_not_wait_for_a_broker_that_hangs(monkeypatch):
    from annotate.site.celery import app

    released, sent = threading.Event(), []
    waking._sender.submit(int).result()
    monkeypatch.setattr(app, "send_task", lambda *_, **__: sent.append(released.wait(30)))
    for number in range(20):
        adding(number)
    assert not sent
    released.set()
    waking._sender.submit(int).result()
    assert 1 <= len(sent) <= 2


def test_a_command_finishes_its_jobs_and_those_that_they_ask_for():
    with finishing_jobs():
        enqueue("tests.jobs.handlers.ask_for_another", title="Asking", delay=60)
    assert list(Job.objects.values_list("state", flat=True)) == ["done", "done"]


def test_a_command_reports_its_failed_job():
    message = "Importing failed: Row 3 has no case"
    with pytest.raises(InputError, match=message), finishing_jobs():
        enqueue("tests.jobs.handlers.refuse", title="Importing")


@pytest.mark.django_db(transaction=True)
def test_a_command_waits_for_a_job_that_a_worker_took():
    with finishing_jobs():
        job = adding()
        work = claim(job.pk)
        worker = in_thread(lambda: (time.sleep(0.3), perform(work)))
    job.refresh_from_db()
    worker.join()
    assert (job.state, job.attempts) == ("done", 1)


def test_a_command_takes_over_from_a_worker_that_died():
    job = claim(adding().pk).job
    Job.objects.update(host="elsewhere", heartbeat_at=timezone.now() - timedelta(minutes=5))
    finish(job.pk)
    job.refresh_from_db()
    assert (job.result, job.attempts) == ({"sum": 3}, 2)


def test_a_command_sees_its_jobs_progress():
    seen = []
    finish(
        enqueue("tests.jobs.handlers.report", title="Reporting").pk, lambda *now: seen.append(now)
    )
    assert seen == [(0, "Reporting"), (0.5, "Half way")]


def test_interrupting_a_command_cancels_its_job():
    def interrupt(done, doing):
        if done:
            raise KeyboardInterrupt

    job = enqueue("tests.jobs.handlers.report", title="Reporting")
    with pytest.raises(KeyboardInterrupt):
        finish(job.pk, interrupt)
    run_job(job.pk)
    job.refresh_from_db()
    assert job.state == "cancelled"
