import numpy as np
import pytest
import safetensors.torch

from inference.model import fit, load_model
from inference.scoring import compare
from inference.storage import read_description
from morphometry.errors import InputError
from morphometry.marks import Spacing
from morphometry.protocols import load_protocol, validate_marks
from tests.inference.phantoms import PROTOCOL, SIZE, example, phantom

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def model():
    partly_read = example(3)
    del partly_read.marks["tip"], partly_read.marks["plate"]
    examples = [
        example(0),
        example(1, angle=2.0, mirrored=True),
        example(2, without=["cross"]),
        partly_read,
    ]
    return fit("quick", examples, PROTOCOL, effort=0.2)


@pytest.fixture(scope="module")
def upright(model):
    return model.predict(phantom(10)[0])


def assert_close(marks, truth):
    errors = compare(marks, truth, outlines=["plate"])
    assert errors.keys() == truth.keys()
    assert max(error.px for error in errors.values()) < 2
    assert errors["plate"].dice > 0.93


def test_points_lines_circles_and_outlines_are_found_on_a_new_film(upright):
    assert_close(upright.marks, phantom(10)[1])
    assert all(0 < mark["uncertainty"] < 15 for mark in upright.marks.values())


def test_a_suggestion_is_a_valid_reading(upright):
    valid = validate_marks(PROTOCOL, upright.marks, width=SIZE, height=SIZE)
    assert valid.keys() == PROTOCOL.inputs_by_key.keys()


@pytest.mark.parametrize(("angle", "mirrored"), [(0, True), (3.6, False)])
def test_a_film_may_lie_in_any_pose(model, angle, mirrored):
    pixels, truth = phantom(11, angle, mirrored)
    assert_close(model.predict(pixels).marks, truth)


def test_size_grey_range_and_oblong_pixels_do_not_matter(model):
    pixels, truth = phantom(12)
    stretched = (pixels * 90 + 3000).astype(np.uint16).repeat(6, axis=0).repeat(3, axis=1)
    marks = model.predict(stretched, Spacing(0.2, 0.1)).marks
    for mark in marks.values():
        mark["points"] = (np.array(mark["points"]) / (3, 6)).tolist()
    marks["ball"]["radius"] /= 3
    assert_close(marks, truth)


def test_what_is_absent_is_suggested_as_not_visible(model):
    marks = model.predict(phantom(13, without=["cross"])[0]).marks
    assert [key for key, mark in marks.items() if not mark["points"]] == ["cross"]


def test_a_blank_film_is_flagged(model, upright):
    pixels = np.zeros((40, 700))
    prediction = model.predict(pixels)
    assert upright.novelty < 1 < prediction.novelty
    validate_marks(PROTOCOL, prediction.marks, width=pixels.shape[1], height=pixels.shape[0])


def test_a_loaded_model_predicts_the_same_with_its_calibration(model, upright):
    tip = upright.marks["tip"]
    truth = {
        "tip": {"points": [[tip["points"][0][0] + 2 * tip["uncertainty"], tip["points"][0][1]]]}
    }
    loaded = load_model(model.calibrated([(upright.marks, truth)]).to_bytes(), PROTOCOL)
    for key, mark in loaded.predict(phantom(10)[0]).marks.items():
        assert mark["points"] == upright.marks[key]["points"]
        assert mark["uncertainty"] == pytest.approx(2 * upright.marks[key]["uncertainty"], abs=0.02)


def test_a_model_is_refused_by_another_protocol(model):
    other = load_protocol("name: Other\nlandmarks:\n  - key: tip\n    kind: line")
    with pytest.raises(InputError, match="point “tip”"):
        load_model(model.to_bytes(), other)


def as_format_1(data):
    """The file without the tensors that format 1 lacked."""
    description = read_description(data).model_copy(update={"format": 1})
    tensors = {
        name: tensor
        for name, tensor in safetensors.torch.load(data).items()
        if not name.startswith("magnifier.") and not name.endswith(".say")
    }
    return safetensors.torch.save(tensors, description.as_metadata())


def test_a_model_of_format_1_predicts_and_can_be_saved_again(model):
    pixels, truth = phantom(10)
    old = load_model(as_format_1(model.to_bytes()), PROTOCOL)
    marks = old.predict(pixels).marks
    assert_close(marks, truth)
    assert load_model(old.to_bytes(), PROTOCOL).predict(pixels).marks == marks
