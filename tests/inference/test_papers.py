"""The parts of the two papers' recipes that can be worked by hand."""

import math

import numpy as np
import pytest
import torch

from inference.deeplab import DeepLab, equalise
from inference.films import Film
from inference.layout import RIM_POINTS, Layout, Part
from inference.traces import to_mark
from inference.unet import angle_error, soft_argmax
from tests.inference.phantoms import PROTOCOL


def test_soft_argmax_multiplies_the_logits_by_fourteen():
    logits = torch.full((1, 96, 96), -9.0)
    logits[0, 10, 20], logits[0, 10, 30] = 0, math.log(3) / 14
    assert soft_argmax(logits)[0].tolist() == [pytest.approx([28, 10.5], abs=1e-3)]


def test_the_angle_loss_uses_the_protocols_angle_and_skips_films_that_lack_it():
    layout = Layout(parts=[Part(key=key, kind="point") for key in ("tip", "corner", "cross")])
    truth = torch.tensor([[[9, 0], [0, 0], [0, 9]], [[9, 0], [0, 0], [math.nan, math.nan]]])
    points = torch.tensor([[[9.0, 0], [0, 0], [9, 9]]] * 2, requires_grad=True)
    loss = angle_error(PROTOCOL, layout, points, truth)
    loss.backward()
    assert loss.item() == pytest.approx(math.pi / 4)
    assert points.grad[0].any()
    assert not points.grad[1].any()


def test_equalisation_leaves_the_background_dark():
    levels = torch.tensor([0, 0, 0, 14, 20, 21, 22, 23]) / 255
    assert (255 * equalise(levels)).tolist() == pytest.approx([0, 0, 0, 14, 75, 135, 195, 255])


def test_the_two_largest_regions_of_a_bone_are_paired_with_the_sides():
    template = [(0, 0)] * RIM_POINTS
    sides = [("left", "right"), ("right", "left")]
    parts = [Part(key=a, partner=b, kind="outline", template=template) for a, b in sides]
    network = DeepLab(Layout(parts=parts))
    network.usual_x.copy_(torch.tensor([0.1, -0.1]))
    logits = torch.full((1, 2, 1024, 256), -9.0)
    logits[0, 0] = 0
    logits[0, 1, 100:900, 40:80] = logits[0, 1, 100:900, 170:220] = logits[0, 1, :9, :9] = 9
    network.forward = lambda _: (logits, torch.ones(1, 256))
    film = Film(np.random.default_rng(0).random((1024, 256)))
    guesses = network.suggest(film).guesses
    for key, span in {"right": (40, 80), "left": (170, 220)}.items():
        x = np.array(to_mark("outline", guesses[key].trace, film.to_image, film.size)["points"])[
            :, 0
        ]
        assert (x.min(), x.max()) == pytest.approx(span, abs=0.1)
