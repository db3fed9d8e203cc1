import subprocess
import sys

import pytest
from django.core.management import CommandError

from annotate.learning import fitting
from annotate.learning.erasure import forget_cases
from tests.learning.conftest import fit_mean_shape


def test_validation_cases_score_it_and_test_cases_give_the_reported_score(lab, capsys):
    lab.label(2, x=20, split="train")
    lab.label(4, x=24, split="validation")
    lab.label(3, x=30, split="test")
    version = lab.train()
    scores = version.card["scores"]
    assert (scores["validation"]["mean"], scores["validation"]["unit"]) == (2, "mm")
    assert (scores["test"]["mean"], scores["test"]["cases"]) == (5, 3)
    assert version.trained_on.count() == 2
    assert "test cases (3): 5.00 mm" in capsys.readouterr().out


def test_a_worse_model_is_kept_but_not_made_current(lab):
    lab.label(2, x=20, split="train")
    lab.label(4, x=20, split="validation")
    first = lab.train()
    lab.label(2, x=60, split="train")
    second = lab.train()
    assert lab.current == first
    assert second.card["verdict"].startswith("Worse than quick v1 on 4")


def test_test_cases_have_no_say_in_promotion(lab):
    lab.label(2, x=20, split="train")
    lab.label(4, x=40, split="validation")
    lab.label(6, x=20, split="test")
    lab.train()
    lab.label(2, x=60, split="train")
    assert lab.train() == lab.current


def test_all_makes_even_a_worse_model_current(lab):
    lab.label(4, x=20, split="validation")
    lab.label(2, x=20, split="train")
    lab.train()
    lab.label(2, x=60, split="train")
    version = lab.train("--all")
    assert (version, version.card["films"]) == (lab.current, 8)


def test_a_small_study_is_scored_by_cross_validation(lab):
    lab.label(9)
    version = lab.train()
    assert version.card["films"] == version.card["scores"]["cross_validation"]["cases"] == 9


def test_a_validation_study_refuses(make_lab):
    with pytest.raises(CommandError, match="never trains"):
        make_lab("validation").train()


def test_a_study_without_readings_refuses(lab):
    with pytest.raises(CommandError, match="nothing to learn from"):
        lab.train()


def test_a_training_that_the_loop_had_queued_does_not_replace_the_commands(campaign):
    campaign.label(2)
    version = campaign.train("--all")
    campaign.work()
    assert list(campaign.study.model_versions.all()) == [version]


def test_the_report_has_the_test_cases_suggestions_without_a_worker(lab):
    lab.label(2, split="train")
    tested = lab.label(3, split="test")
    assert {suggestion.case for suggestion in lab.train().suggestions.all()} == set(tested)


def test_a_negative_seed_is_refused(lab):
    with pytest.raises(CommandError, match="seed must be"):
        lab.train("--seed=-1")


def test_an_erasure_ends_it_with_a_message(lab, monkeypatch):
    def erased_while_fitting(*args, **options):
        forget_cases(lab.study, lab.study.cases.all())
        return fit_mean_shape(*args, **options)

    lab.label()
    monkeypatch.setattr(fitting, "fit", erased_while_fitting)
    with pytest.raises(CommandError, match="erased meanwhile"):
        lab.train()
    assert lab.current is None


@pytest.mark.slow
def test_from_a_terminal_it_runs_at_the_lowest_priority():
    code = (
        "import atexit, os; from annotate.__main__ import main;"
        "atexit.register(lambda: print(os.nice(0))); main()"
    )
    done = subprocess.run([sys.executable, "-c", code, "train", "--help"], capture_output=True)
    assert done.stdout.split()[-1] == b"19"
