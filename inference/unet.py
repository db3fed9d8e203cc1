"""`unet`: the heatmap U-Net of the TPLO planning paper that docs/models.md cites.

The paper crops around the true landmarks. A new film has none, so the crop is made around
`quick`'s first stage, which also sets the film upright.
"""

import math

import numpy as np
import torch
from skimage.exposure import equalize_adapthist
from torch import Tensor, nn
from torch.nn import functional

from inference.alignment import TrainingSet
from inference.backbones import convolution
from inference.films import Film
from inference.finder import Finder
from inference.frames import (
    Floats,
    View,
    apply,
    box_around,
    invert,
    scale_of,
    similarity,
    view_around,
)
from inference.layout import Layout
from inference.network import Network, Suggestion
from inference.shape import as_floats
from inference.training import Run, device_of, optimise, shuffled
from morphometry.protocols import Protocol, measure_arrays

_INPUT, _HEATMAP = 384, 96
_PADDING_PX = 220
_WIDTHS = (32, 64, 128, 256)
_SIGMA = 2.5
_TEMPERATURE = 14
_COORDINATE_WEIGHT, _ANGLE_WEIGHT = 0.35, 0.20
_WARM_UP_EPOCHS = 10
# The paper does not give these.
_BATCH, _STEPS, _RATE = 2, 1400, 2e-3


class UNet(Network):
    learns = ("point", "line", "circle")

    def __init__(self, layout: Layout) -> None:
        super().__init__(layout)
        self.finder = Finder(layout)
        self.heatmaps = _HeatmapNet(len(layout))

    def fit(self, films: TrainingSet, run: Run) -> None:
        self.finder.dino.load_pretrained(run.weights)
        self.finder.fit(films, run.between(0, 0.05))
        order = shuffled(range(len(films.samples)), _BATCH, run.random)

        def loss_at(step: int) -> Tensor:
            crops = [_training_crop(films, index, run.random) for index in next(order)]
            pictures, truth = (torch.stack(x).to(device_of(self)) for x in zip(*crops, strict=True))
            warm = step * _BATCH >= _WARM_UP_EPOCHS * len(films.samples)
            return self._loss(self.heatmaps(pictures), truth, run.protocol if warm else None)

        optimise(
            self.heatmaps, loss_at, steps=run.steps(_STEPS), rate=_RATE, run=run.between(0.05, 1)
        )

    def _loss(self, logits: Tensor, truth: Tensor, angles_of: Protocol | None) -> Tensor:
        """Lengths are in heatmap pixels here, and angles in radians."""
        known = ~truth[..., 0].isnan()
        target = (-0.5 * (_distances(truth[known]) / _SIGMA) ** 2).exp()
        points = soft_argmax(logits)[0]
        loss = functional.mse_loss(logits[known].flatten(1), target)
        loss = (
            loss + _COORDINATE_WEIGHT * functional.l1_loss(points[known], truth[known]) / _HEATMAP
        )
        if angles_of is None:
            return loss
        return loss + _ANGLE_WEIGHT * angle_error(angles_of, self.layout, points, truth)

    def suggest(self, film: Film) -> Suggestion:
        found = self.finder.find(film)
        view = _region(film, found.pose, found.sighting.points)
        logits = self.heatmaps(channels(film, view.posed(found.pose))[None].to(device_of(self)))
        points, chances = soft_argmax(logits[0])
        to_anatomy = view.matrix @ similarity(_INPUT / _HEATMAP)
        doubts = as_floats((chances * _distances(points)).sum(dim=1)) * scale_of(to_anatomy)
        guesses = self.finder.guesses(film, found, apply(to_anatomy, as_floats(points)), doubts)
        return Suggestion(guesses, self.finder.novelty(found), self.finder.embedding(found))


class _HeatmapNet(nn.Module):
    """Four stages down and three up, each up with a skip connection."""

    def __init__(self, outputs: int) -> None:
        super().__init__()
        pairs = list(zip((3, *_WIDTHS), _WIDTHS, strict=False))
        self.down = nn.ModuleList(_stage(inputs, width) for inputs, width in pairs)
        self.up = nn.ModuleList(_stage(skip + below, skip) for skip, below in reversed(pairs[1:]))
        self.head = nn.Conv2d(_WIDTHS[0], outputs, 1)
        nn.init.zeros_(self.head.weight)
        self.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def forward(self, pictures: Tensor) -> Tensor:
        features, skips = pictures.contiguous(memory_format=torch.channels_last), []
        for stage in self.down:
            features = functional.max_pool2d(stage(features), 2)
            skips.append(features)
        for stage, skip in zip(self.up, reversed(skips[:-1]), strict=True):
            features = functional.interpolate(features, scale_factor=2, mode="bilinear")
            features = stage(torch.cat([features, skip], dim=1))
        logits: Tensor = self.head(functional.adaptive_avg_pool2d(features, _HEATMAP))
        return logits.contiguous()


def _stage(inputs: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(convolution(inputs, outputs, 3), convolution(outputs, outputs, 3))


def channels(film: Film, view: View) -> Tensor:
    """The plain picture, CLAHE with a clip limit of 3 on 8×8 tiles, and a brightening gamma."""
    plain = film.sample(view, mode="bicubic")
    # The paper's limit is a multiple of the mean bin; scikit-image wants a share of the tile.
    clahe = equalize_adapthist(plain.numpy(), kernel_size=_INPUT // 8, clip_limit=3 / 256)
    return torch.stack([plain, torch.from_numpy(clahe).float(), plain ** (1 / 1.5)])


def soft_argmax(logits: Tensor) -> tuple[Tensor, Tensor]:
    """Each heatmap's expected point, and the chances of its pixels."""
    chances = (_TEMPERATURE * logits.flatten(-2)).softmax(dim=-1)
    return chances @ _pixels(logits), chances


def angle_error(protocol: Protocol, layout: Layout, points: Tensor, truth: Tensor) -> Tensor:
    """The mean error, in radians, of those of the protocol's angles that the points define."""
    keys = [entry.key for entry in protocol.measurements if entry.unit == "deg"]
    both = torch.stack([points, truth])
    inputs = {
        part.key: both[..., span.start, :] if part.kind == "point" else both[..., span, :]
        for part, span in layout.spans()
        if part.kind != "circle"
    }
    if not (keys and inputs):
        return points.new_zeros(())
    predicted, true = torch.stack([*measure_arrays(protocol, inputs, keys=keys).values()], dim=1)
    defined = ~(predicted + true).isnan()
    errors: Tensor = (predicted[defined] - true[defined]).deg2rad().abs()
    return errors.sum() / max(len(errors), 1)


def _pixels(like: Tensor) -> Tensor:
    return like.new_tensor(View(np.eye(3), _HEATMAP, _HEATMAP).centres().reshape(-1, 2))


def _distances(points: Tensor) -> Tensor:
    apart: Tensor = (_pixels(points) - points[:, None]).norm(dim=2)
    return apart


def _region(film: Film, pose: Floats, points: Floats) -> View:
    """The padded square around points of the anatomy frame."""
    box = box_around(points, _PADDING_PX / scale_of(film.to_image @ pose))
    step = float((box[1] - box[0]).max()) / _INPUT
    return view_around(box.mean(axis=0), similarity(step), _INPUT, _INPUT)


def _training_crop(
    films: TrainingSet, index: int, random: np.random.Generator
) -> tuple[Tensor, Tensor]:
    """A crop that is a little off, as one around the first stage's points is, with its truth."""
    sample, slots = films.samples[index], films.slots[index]
    region = _region(
        sample.film, sample.pose, np.where(np.isnan(slots), np.nanmean(films.slots, 0), slots)
    )
    zoom, turn, x, y = random.normal(0, [0.03, 0.04, 5, 5])
    jitter = view_around(
        (_INPUT / 2 + x, _INPUT / 2 + y), similarity(math.exp(zoom), turn), _INPUT, _INPUT
    )
    view = jitter.posed(region.matrix)
    truth = apply(invert(view.matrix), slots) * _HEATMAP / _INPUT
    return channels(sample.film, view.posed(sample.pose)), torch.from_numpy(truth).float()
