import subprocess
import sys
import threading
from datetime import timedelta

import pytest
from django.utils import timezone

from annotate.jobs import work as work_module
from annotate.jobs.models import Job
from annotate.jobs.queue import enqueue
from annotate.jobs.sweep import recover_jobs
from annotate.jobs.work import claim, perform, run_job
from tests.factories import make_member, make_study

pytestmark = pytest.mark.django_db
LONG_AGO = timezone.now() - timedelta(days=90)


def job_of(handler, **options):
    return enqueue(f"tests.jobs.handlers.{handler}", title="A job", **options)


def after_running(job):
    run_job(job.pk)
    job.refresh_from_db()
    return job


def test_a_job_runs_once_and_keeps_its_result():
    job = after_running(after_running(job_of("add", a=1, b=2)))
    assert (job.state, job.result, job.attempts) == ("done", {"sum": 3}, 1)


def test_bad_input_fails_a_job_with_its_message():
    job = after_running(job_of("refuse"))
    assert (job.state, job.message) == ("failed", "Row 3 has no case.")


def test_a_bug_fails_a_job_without_quoting_its_data():
    job = after_running(job_of("crash"))
    assert job.state == "failed"
    assert "ValueError" in job.message
    assert "Doe" not in job.message


def test_a_full_disk_is_tried_five_times_and_then_named():
    job = after_running(job_of("fill_disk"))
    assert job.state == "queued"
    assert job.due_at > timezone.now()
    for _ in range(4):
        after_running(job)
    assert job.state == "failed"
    assert job.message == "The server's disk is full. It was tried 5 times."


def test_a_cancelled_job_commits_nothing(study):
    assert after_running(job_of("rename_after_cancelling", study=study)).state == "cancelled"
    study.refresh_from_db()
    assert study.name != "Renamed"


@pytest.mark.django_db(transaction=True)
def test_a_silent_handler_still_sends_heartbeats(monkeypatch, tmp_path):
    monkeypatch.setattr(work_module, "HEARTBEAT_SECONDS", 0.01)
    work = claim(job_of("wait_for_file", path=str(tmp_path / "beaten")).pk)
    update, beats = work.update, []

    def noting(**fields):
        update(**fields)
        beats.append(threading.current_thread().name)
        (tmp_path / "beaten").touch()

    work.update = noting
    perform(work)
    assert beats[0] == "heartbeat"


def test_a_stale_job_goes_to_another_worker_and_the_first_loses_it():
    first = claim(job_of("refuse").pk)
    recover_jobs()
    assert Job.objects.get().state == "running"
    Job.objects.update(heartbeat_at=LONG_AGO)
    recover_jobs(trust_silence=False)
    assert Job.objects.get().state == "running"
    recover_jobs()
    perform(first)
    assert Job.objects.get().state == "queued"


def test_a_job_that_keeps_killing_its_worker_fails_and_says_so():
    with subprocess.Popen([sys.executable, "-c", ""]) as ended:
        job = job_of("add", a=1, b=2)
    while claim(job.pk):
        Job.objects.update(pid=ended.pid)
        recover_jobs()
    job.refresh_from_db()
    assert (job.state, job.attempts) == ("failed", 5)
    assert "Its worker stopped" in job.message


def test_old_jobs_are_pruned_but_for_a_studys_latest_of_each_kind(study):
    _old, latest = (after_running(job_of("add", study=study, a=a, b=0)) for a in (1, 2))
    after_running(job_of("add", a=1, b=0))
    Job.objects.update(finished_at=LONG_AGO)
    recent, waiting = after_running(job_of("add", a=3, b=0)), job_of("refuse")
    assert after_running(enqueue("annotate.jobs.chores.tidy_up", title="")).state == "done"
    assert set(Job.objects.filter(title="A job")) == {latest, recent, waiting}


def test_only_a_studys_members_see_its_jobs(study, reader, client_of):
    url = f"/jobs/{job_of('refuse', study=study).pk}/"
    assert client_of(reader).get(url).json()["state"] == "queued"
    assert client_of(make_member(make_study())).get(url).status_code == 404


def test_a_job_outside_any_study_is_its_users_alone(reader, manager, client_of):
    url = f"/jobs/{job_of('refuse', user=reader.user).pk}/"
    assert client_of(reader).get(url).status_code == 200
    assert client_of(manager).get(url).status_code == 404


def test_why_a_job_failed_is_not_told_to_a_reader_as_it_may_name_a_file(reader, manager, client_of):
    url = f"/jobs/{after_running(job_of('refuse', study=reader.study)).pk}/"
    assert client_of(manager).get(url).json()["message"] == "Row 3 has no case."
    assert client_of(reader).get(url).json() == {"state": "failed", "progress": 0, "message": ""}
