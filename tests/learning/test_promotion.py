import pytest
from django.core.files.storage import default_storage

from annotate.learning import fitting, loading
from annotate.learning.versions import outside_model
from tests.learning.conftest import fit_mean_shape


@pytest.fixture
def efforts(mean_shape, monkeypatch):
    """Makes a model that trained briefly 9 px worse, and lists each fit's effort."""
    seen = []

    def fit(*args, effort, **options):
        seen.append(effort)
        model = fit_mean_shape(*args, **options)
        model.means = {key: [x + 12 * (1 - effort), y] for key, (x, y) in model.means.items()}
        return model

    monkeypatch.setattr(fitting, "fit", fit)
    return seen


def as_if_imported(version):
    version.card["labelled"] = 0
    version.save()


def test_folds_meet_a_model_that_had_none_at_their_own_effort(lab, efforts):
    lab.label(5)
    lab.train()
    lab.label(5)
    assert lab.train().card["verdict"] == "No worse than quick v1 on 10 held-out cases."


def test_folds_that_learned_from_bad_labels_still_lose(lab, efforts):
    lab.label(2)
    first = lab.train()
    lab.label(7)
    lab.label(6, x=80, mode="assisted")
    assert lab.train().card["verdict"].startswith("Worse than quick v1")
    assert lab.current == first


def test_a_models_own_folds_are_not_fitted_again(lab, efforts):
    lab.label(9)
    lab.train()
    lab.label(3)
    efforts.clear()
    assert lab.train().card["verdict"] == "No worse than quick v1 on 9 held-out cases."
    assert efforts == [1, 0.25, 0.25, 0.25]


def test_folds_train_in_full_against_an_imported_model_and_set_no_bar_for_the_next(lab, efforts):
    lab.label(5)
    as_if_imported(lab.train())
    lab.label(5)
    assert lab.train().card["verdict"] == "No worse than quick v1 on 5 held-out cases."
    assert efforts == [1] * 5
    assert lab.train().card["verdict"] == "No worse than quick v2 on 10 held-out cases."


@pytest.mark.parametrize("found", [["wrist"], []])
def test_a_model_does_not_win_by_leaving_landmarks_out(lab, monkeypatch, found):
    def fit_some(*args, **options):
        model = fit_mean_shape(*args, **options)
        model.means = {key: model.means[key] for key in found}
        return model

    lab.label(2, x=20, split="train")
    lab.label(4, x=21, split="validation")
    first = lab.train()
    monkeypatch.setattr(fitting, "fit", fit_some)
    scores = lab.train().card["scores"]
    assert lab.current == first
    assert [(s["mean"], s["missed"]) for s in scores.values()] == [(0.5, 4)] * len(found)


def test_a_held_out_film_that_the_model_cannot_take_fails_no_training(lab):
    lab.label(2, split="train")
    lab.label(3, split="validation")
    lab.label(doubt=0, split="validation")
    assert lab.train().card["scores"]["validation"]["missed"] == 2


def test_a_model_whose_file_is_gone_is_replaced(lab):
    lab.label(2)
    default_storage.delete(lab.train().weights.name)
    loading._load.cache_clear()
    assert lab.train().card["verdict"] == "The file of quick v1 is damaged or missing."
    assert lab.current.number == 2


def test_an_outside_model_with_the_next_versions_name_does_not_block_it(lab):
    outside_model(lab.study, "quick v2")
    lab.label()
    assert lab.train().name == "quick v3"
