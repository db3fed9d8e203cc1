import numpy as np
import pytest

from inference.frames import View
from inference.outlines import rasterise, trace_region

VIEW = View(np.eye(3), 40, 40)
CENTRE, RADIUS = np.array([20.3, 18.6]), 12
TURNS = np.linspace(0, 2 * np.pi, 60, endpoint=False)
DISC = CENTRE + RADIUS * np.stack([np.cos(TURNS), np.sin(TURNS)], axis=1)


def test_a_mask_has_the_area_of_its_outline():
    assert rasterise(DISC, VIEW).sum() == pytest.approx(np.pi * RADIUS**2, rel=0.007)


def test_a_traced_mask_lies_on_its_outline():
    mask = rasterise(DISC, VIEW)
    traced = trace_region(mask, mask > 0.5, VIEW)
    np.testing.assert_allclose(np.linalg.norm(traced - CENTRE, axis=1), RADIUS, atol=0.3)
