"""However a training ends early, the model and the reading stay, and the Models page says why."""

import subprocess
import sys

import pytest
from django.urls import reverse

from annotate.jobs.models import Job
from annotate.jobs.queue import cancel
from annotate.jobs.sweep import recover_jobs
from annotate.jobs.work import MAX_ATTEMPTS
from annotate.learning import fitting, schedule
from annotate.rounds.queue import next_assignment
from annotate.studies.models import Study
from annotate.studies.upkeep import lock_study, unlock_study
from inference.model import fit
from tests.learning.conftest import fit_mean_shape


@pytest.fixture
def page_after(campaign, client_of, monkeypatch, settings):
    """The Models page once the second training has run with this in place of `fit`."""
    campaign.study.rounds.update(blind_share=0)
    campaign.label()
    campaign.work()
    campaign.label()

    def run(faulty_fit):
        monkeypatch.setattr(fitting, "fit", faulty_fit)
        while campaign.study.jobs.active().exists():
            try:
                campaign.work(may_fail=True)
            except SystemExit:
                recover_jobs()
        campaign.study.refresh_from_db()
        if campaign.study.locked_at:
            unlock_study(study=campaign.study, actor=None)
        campaign.film()
        schedule.schedule_learning(campaign.study)
        campaign.work()

        assert campaign.study.jobs.filter(handler=schedule.TRAIN).count() == 2
        assert campaign.study.model_versions.get() == campaign.current
        assert len(list(settings.MEDIA_ROOT.rglob("*.safetensors"))) == 1
        assert next_assignment(reader=campaign.reader).mode == "assisted"
        page = reverse("learning:models", args=[campaign.study.slug])
        return client_of(campaign.manager).get(page).text

    return run


def test_without_the_pretrained_weights(page_after, monkeypatch):
    def offline(*args, **options):
        raise ConnectionError

    monkeypatch.setattr("inference.backbones.hf_hub_download", offline)
    assert "could not be downloaded from huggingface.co" in page_after(fit)


def test_with_a_crash(page_after):
    def out_of_memory(*args, **options):
        raise MemoryError

    assert "Training a quick model failed. An unexpected MemoryError" in page_after(out_of_memory)


def test_with_a_worker_that_is_killed_each_time(page_after):
    with subprocess.Popen([sys.executable, "-c", ""]) as ended:
        pass

    def killed(*args, **options):
        Job.objects.running().update(pid=ended.pid)
        raise SystemExit

    assert f"lack of memory. It was tried {MAX_ATTEMPTS} times." in page_after(killed)


def test_cancelled_at_the_last_moment(page_after):
    def cancelled(*args, **options):
        model = fit_mean_shape(*args, **options)
        cancel(Job.objects.running().get())
        return model

    assert "Training a quick model was cancelled." in page_after(cancelled)


def test_in_a_study_that_is_locked_meanwhile(page_after):
    def locked(*args, **options):
        lock_study(study=Study.objects.get(), actor=None)
        return fit_mean_shape(*args, **options)

    assert "failed. This study is locked" in page_after(locked)
