"""Films that cannot be learned from, trainings that diverge, and files with impossible values."""

import json
import math
from dataclasses import replace

import numpy as np
import pytest
import safetensors.torch
import torch
from torch import nn

from inference import model as models
from inference.model import fit, load_model
from inference.network import Guess, Network, Suggestion
from inference.storage import read_description
from morphometry.errors import InputError
from tests.inference.phantoms import PROTOCOL, example, phantom

STRIP = replace(example(1), load=lambda: np.zeros((8, 320)))


class Tiny(Network):
    """It learns nothing, and suggests from the sorts of tensor that real networks have."""

    learns = ("point", "line")
    learned = 0.1

    def __init__(self, layout):
        super().__init__(layout)
        self.norm = nn.BatchNorm1d(2)
        self.usual_doubt = nn.Buffer(torch.tensor(1.0))

    def fit(self, films, run):
        nn.init.constant_(self.norm.bias, self.learned)

    def suggest(self, film):
        tip = self.norm(torch.zeros(1, 2)).numpy()
        return Suggestion({"tip": Guess(tip, 0.01)}, 1 / float(self.usual_doubt), [1.0])


@pytest.fixture(autouse=True)
def tiny(monkeypatch):
    monkeypatch.setitem(models._NETWORKS, "quick", Tiny)


@pytest.fixture
def model():
    return fit("quick", [example(0)], PROTOCOL)


def test_a_film_that_no_model_can_read_is_left_out():
    assert fit("quick", [example(0), STRIP], PROTOCOL).trained_on == ("film0",)


def test_the_cause_is_named_if_no_film_is_left():
    with pytest.raises(InputError, match="at least 16 px"):
        fit("quick", [STRIP], PROTOCOL)


@pytest.mark.parametrize("weight", [math.nan, 1e6], ids=["nan", "beyond half precision"])
def test_a_diverged_training_gives_no_model(weight, monkeypatch):
    monkeypatch.setattr(Tiny, "learned", weight)
    with pytest.raises(InputError, match="diverged"):
        fit("quick", [example(0)], PROTOCOL)


@pytest.mark.parametrize(
    ("name", "value"), [("norm.bias", math.inf), ("norm.running_var", -1), ("usual_doubt", 0)]
)
def test_an_impossible_tensor_is_refused_at_loading(model, name, value):
    assert load_model(model.to_bytes(), PROTOCOL).predict(phantom(1)[0]).marks.keys() == {"tip"}
    model.network.state_dict()[name].fill_(value)
    with pytest.raises(InputError, match="damaged"):
        load_model(model.to_bytes(), PROTOCOL)


def test_an_impossible_template_is_refused_at_loading(model):
    description = read_description(model.to_bytes()).model_dump()
    description["layout"]["parts"][-1]["template"] = [[0, 0], [1e308, 0]]
    data = safetensors.torch.save(model.network.state_dict(), {"fiducial": json.dumps(description)})
    with pytest.raises(InputError, match="damaged"):
        load_model(data, PROTOCOL)


@pytest.mark.parametrize(
    "suggest",
    [
        lambda: Suggestion({"tip": Guess(np.array([[np.nan, 0]]), 1)}, 0, [1]),
        lambda: Suggestion({"tip": Guess(np.zeros((1, 2)), math.inf)}, 0, [1]),
        lambda: Suggestion({}, math.nan, [1]),
        lambda: Suggestion({}, 0, [math.nan]),
        lambda: int(math.nan),
        lambda: int(math.inf),
    ],
    ids=["point", "doubt", "novelty", "embedding", "nan on the way", "overflow on the way"],
)
def test_a_prediction_is_finite_or_refused(model, suggest, monkeypatch):
    monkeypatch.setattr(Tiny, "suggest", lambda *_: suggest())
    with pytest.raises(InputError, match="damaged"):
        model.predict(phantom(1)[0])
