"""How the patient lay, and the shape of the detector's pixels, change no result."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from morphometry.protocols import BUILTIN_NAMES, evaluate
from tests.protocols.readings import builtin, drawn, moved, values, warnings

pixel_sizes = st.floats(0.05, 2)


def varied(protocol, seed):
    random = np.random.default_rng(seed)
    return moved(drawn(protocol), lambda x, y: (x + random.normal(0, 2), y + random.normal(0, 2)))


@pytest.mark.parametrize("name", BUILTIN_NAMES)
@settings(max_examples=30)
@given(
    st.integers(0, 999),
    st.floats(0, math.tau),
    st.sampled_from([1, -1]),
    st.floats(-999, 999),
    pixel_sizes,
    pixel_sizes,
)
def test_rotation_mirroring_translation_and_pixel_shape(name, seed, angle, flip, shift, sx, sy):
    protocol = builtin(name)
    marks = varied(protocol, seed)
    cos, sin = math.cos(angle), math.sin(angle)

    def move(x, y):
        return (flip * (x * cos - y * sin) + shift) / sx, (x * sin + y * cos - shift) / sy

    image = moved(marks, move, 1 / sx)
    assert values(protocol, image, (sx, sy)) == pytest.approx(
        values(protocol, marks, (1, 1)), abs=1e-6
    )
    assert warnings(protocol, image, (sx, sy)) == warnings(protocol, marks, (1, 1))
    before, after = evaluate(protocol, marks, (1, 1)), evaluate(protocol, image, (sx, sy))
    for old, new in zip(before["constructions"], after["constructions"], strict=True):
        assert np.allclose([move(*point) for point in old["points"]], new["points"])


@given(
    st.integers(0, 999), st.sampled_from([1, -1]), st.floats(-999, 999), pixel_sizes, pixel_sizes
)
def test_points_from_outlines_under_all_but_rotation(seed, flip, shift, sx, sy):
    protocol = builtin("single_limb")
    outlines = {key: varied(protocol, seed)[key] for key in ("femur", "tibia")}
    image = moved(outlines, lambda x, y: ((flip * x + shift) / sx, (y + shift) / sy))
    assert values(protocol, image, (sx, sy))["length"] == pytest.approx(
        values(protocol, outlines, (1, 1))["length"]
    )


@given(st.integers(0, 999))
def test_the_direction_in_which_a_cortex_was_drawn(seed):
    protocol = builtin("tibial_slope")
    marks = varied(protocol, seed)
    backwards = marks | {"cortex_anterior": {"points": marks["cortex_anterior"]["points"][::-1]}}
    assert values(protocol, backwards, (1, 1)) == pytest.approx(values(protocol, marks, (1, 1)))
