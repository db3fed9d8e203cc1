from dataclasses import replace

import numpy as np
import pytest

from inference import deeplab
from inference import model as models
from inference.backbones import Dino
from inference.examples import Example
from inference.model import fit, load_model
from morphometry.errors import InputError
from tests.inference.phantoms import PROTOCOL, example, phantom


class CancelledError(Exception):
    pass


class Cache(dict):
    put = dict.__setitem__


@pytest.mark.slow
def test_the_same_seed_gives_the_same_model_whatever_the_cache_holds(monkeypatch):
    passes = []
    forward = Dino.forward
    monkeypatch.setattr(Dino, "forward", lambda *given: passes.append(1) or forward(*given))
    examples, cache, heard = [example(0), example(1)], Cache(), []
    options = {"effort": 0.001, "cache": cache, "progress": lambda done, _: heard.append(done)}

    first = fit("quick", examples, PROTOCOL, **options).to_bytes()
    assert cache.keys() == {"film0", "film1"}
    assert heard == sorted(heard)
    assert 0.5 < heard[-1] <= 1
    uncached = len(passes)
    cache["film0"] = cache["film0"][:1000]
    assert fit("quick", examples, PROTOCOL, **options).to_bytes() == first
    assert len(passes) == 2 * uncached - 1


def test_a_large_study_is_sampled_and_progress_can_cancel(monkeypatch):
    monkeypatch.setattr(models, "MOST_FILMS", 3)
    pixels, marks = phantom(0)
    loads = []
    examples = [Example(str(n), lambda: loads.append(1) or pixels, marks) for n in range(500)]

    def progress(done, doing):
        if doing != "Loading the films":
            raise CancelledError

    with pytest.raises(CancelledError):
        fit("quick", examples, PROTOCOL, progress=progress)
    assert len(loads) == 3


def test_nothing_to_learn_is_said_plainly():
    only_points = replace(example(0), marks={"tip": {"points": [[5, 5]]}, "plate": {"points": []}})
    with pytest.raises(InputError, match="deeplab model learns outlines"):
        fit("deeplab", [only_points], PROTOCOL)
    with pytest.raises(InputError, match="no case has any"):
        fit("quick", [], PROTOCOL)


@pytest.mark.slow
def test_one_landmark_on_one_film_is_enough():
    single = replace(example(0), marks={"cross": phantom(0)[1]["cross"]})
    pixels, truth = phantom(1)
    marks = fit("quick", [single], PROTOCOL, effort=0.03).predict(pixels).marks
    assert marks.keys() == {"cross"}
    np.testing.assert_allclose(marks["cross"]["points"], truth["cross"]["points"], atol=3)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("kind", "keys"), [("unet", {"tip", "corner", "cross", "rod", "ball"}), ("deeplab", {"plate"})]
)
def test_the_papers_models_train_save_and_predict(kind, keys, monkeypatch):
    monkeypatch.setattr(deeplab, "_ROWS", 128)
    monkeypatch.setattr(deeplab, "_COLUMNS", 128)
    model = load_model(fit(kind, [example(0)], PROTOCOL, effort=0.001).to_bytes(), PROTOCOL)
    assert {part.key for part in model.description.layout.parts} == keys
    prediction = model.predict(phantom(1)[0])
    assert prediction.marks.keys() <= keys
    assert np.linalg.norm(prediction.embedding) == pytest.approx(1, abs=1e-3)
