import json

import numpy as np
import pytest
import safetensors.numpy
from django.core.files.uploadedfile import SimpleUploadedFile

from annotate.learning.models import ModelVersion
from annotate.studies.team import add_member
from inference.storage import Description
from tests.api.calling import Caller, ok, refusal
from tests.factories import make_study

SCORE = {"cases": 8, "unit": "mm", "mean": 1.5, "median": 1.25, "by_input": {}, "dice": None}
CARD = {
    "protocol": "TPLO",
    "labelled": 20,
    "films": 20,
    "patients": 18,
    "film_digests": [],
    "seed": 0,
    "seconds": 60,
    "scores": {"test": SCORE},
    "verdict": "",
}


def model_file(weight=(0.0, 1.0, 2.0), **card):
    layout = {"parts": [{"key": "eminence", "kind": "point"}]}
    about = Description(kind="quick", layout=layout, notes={"card": json.dumps(CARD | card)})
    data = safetensors.numpy.save({"weight": np.array(weight)}, about.as_metadata())
    return SimpleUploadedFile("model.safetensors", data)


def weights_of(api):
    return safetensors.numpy.load(api.get("models/1/file/").content)["weight"].tolist()


def test_an_imported_model_becomes_current_with_its_card(api):
    imported = ok(api.upload("models/import/", file=model_file()))
    assert (imported["name"], imported["is_current"]) == ("quick v1", True)
    card = ok(api.get("models/1/card/"))
    assert (card["films"], card["scores"]) == (20, {"test": SCORE})
    assert weights_of(api) == [0, 1, 2]


def test_a_validation_study_pins_a_copy_and_the_source_logs_it(api, study, manager):
    ok(api.upload("models/import/", file=model_file()))
    target = make_study(kind="validation")
    validator = Caller(add_member(study=target, user=manager.user, roles=["manager"]))
    assert ok(validator.post("models/pin/", study=study.slug))["is_current"]
    assert study.audit_events.filter(action="model.exported", actor=manager).count() == 1
    study.model_versions.get().weights.delete()
    assert weights_of(validator) == [0, 1, 2]


@pytest.mark.parametrize(
    "card",
    [{"films": 0}, {"protocol": "\0"}, {"scores": {"test": SCORE | {"mean": float("nan")}}}],
    ids=["no films", "NUL", "NaN"],
)
def test_a_card_that_no_training_could_write_is_refused(api, card):
    assert refusal(api.upload("models/import/", file=model_file(**card))) == (400, "refused")
    assert not ModelVersion.objects.exists()


def test_a_file_with_damaged_weights_does_not_become_current(api):
    assert refusal(api.upload("models/import/", file=model_file([np.nan]))) == (400, "refused")
    assert not ModelVersion.objects.exists()


@pytest.mark.parametrize("part", ["file", "suggestions"])
def test_a_models_answers_count_as_results_seen(api, manager, part):
    ok(api.upload("models/import/", file=model_file()))
    assert not manager.sightings.exists()
    assert api.get(f"models/1/{part}/").status_code == 200
    assert manager.sightings.filter(case=None).exists()
