"""The loop's tests use a stand-in for the network: it suggests the mean of what it was shown."""

import json
from dataclasses import dataclass
from itertools import count

import numpy as np
import pytest
from django.core.management import call_command

from annotate.analysis.refresh import schedule_refresh
from annotate.cases.adding import add_image
from annotate.learning import fitting, loading
from inference.examples import Prediction
from morphometry.errors import InputError
from morphometry.imaging import Radiograph
from morphometry.marks import Spacing
from tests.factories import make_member, make_reading, make_study, points, run_jobs

HAND = """
name: Hand
landmarks:
  - key: wrist
  - key: thumb
measurements:
  - key: reach
    value: distance(wrist, thumb)
"""


@dataclass
class MeanShape:
    means: dict
    protocol: object
    trained_on: tuple = ()

    def predict(self, pixels, spacing=None):
        if not pixels[0, 0]:
            raise InputError("The model cannot take this film.")
        doubt = float(pixels[0, 0]) / 100
        marks = {key: {"points": [xy], "uncertainty": doubt} for key, xy in self.means.items()}
        return Prediction(marks, novelty=0, embedding=[1.0])

    def calibrated(self, pairs):
        return self

    def to_bytes(self):
        return json.dumps(self.means).encode()


def fit_mean_shape(kind, examples, protocol, *, progress, **options):
    progress(0.5, "Fitting")
    means = {
        key: np.mean([example.marks[key]["points"][0] for example in examples], axis=0).tolist()
        for key in protocol.inputs_by_key
    }
    return MeanShape(means, protocol, tuple(example.key for example in examples))


@pytest.fixture
def mean_shape(monkeypatch):
    monkeypatch.setattr(fitting, "fit", fit_mean_shape)
    monkeypatch.setattr(loading, "load_model", lambda data, p: MeanShape(json.loads(data), p))


class Lab:
    """A study of small films at 0.5 mm a pixel, with a manager and one reader."""

    _seeds = count()

    def __init__(self, kind):
        self.study = make_study(HAND, kind=kind)
        self.manager = make_member(self.study, "manager")
        self.reader = make_member(self.study)

    def film(self, *, doubt=1.0, seed=None, **fields):
        seed = next(self._seeds) if seed is None else seed
        pixels = np.random.default_rng(seed).integers(0, 255, (100, 100), dtype=np.uint8)
        pixels[0, 0] = 100 * doubt
        image = Radiograph(pixels, (0, 255))
        case, _ = add_image(
            study=self.study, name=f"film_{seed}", image=image, spacing=Spacing(0.5, 0.5)
        )
        # Real keys depend on the site's secret, and the draws that split patients must not vary.
        fields = {"patient_key": f"patient_{self.study.cases.count()}", **fields}
        self.study.cases.filter(pk=case.pk).update(**fields)
        case.refresh_from_db()
        return case

    def label(self, number=1, *, x=20, mode="blind", **fields):
        cases = [self.film(**fields) for _ in range(number)]
        for case in cases:
            make_reading(self.reader, case, points(wrist=(x, 20), thumb=(x, 60)), mode=mode)
        schedule_refresh(self.study)
        run_jobs()
        return cases

    def work(self, **options):
        run_jobs("general", "training", **options)

    def train(self, *options):
        call_command("train", self.study.slug, *options)
        return self.study.model_versions.latest("number")

    @property
    def current(self):
        return self.study.model_versions.filter(is_current=True).first()


@pytest.fixture
def make_lab(db):
    return Lab


@pytest.fixture
def campaign(make_lab, mean_shape):
    return make_lab("campaign")


@pytest.fixture
def lab(make_lab, mean_shape):
    """A blind study, which trains only when it is asked to."""
    return make_lab("reliability")
