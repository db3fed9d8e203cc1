"""The second stage: one small network that looks closely at every point and along every outline."""

import math
from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from inference.alignment import TrainingSet
from inference.backbones import convolution, resnet18
from inference.crops import SIDE, Batch, batches, standardise
from inference.films import Film
from inference.frames import Floats, View, apply, distances, invert, similarity, view_around
from inference.layout import Layout
from inference.shape import as_floats
from inference.training import Run, device_of, optimise

_WIDTH = 64
_CELL = 2  # Crop pixels to a cell of the network's output.
_TARGET_WIDTH = 2.0  # In crop pixels.
_TILE_SPACING = 22
_GAIN = 3  # The head starts at zero, and must reach sharp peaks in a few hundred steps.
_DISTANCE_WEIGHT, _MASK_WEIGHT = 0.2, 10
_BATCH, _RATE = 16, 4e-3
_CROPS = {5: 5000, 25: 14_000, 150: 30_000}
"""How many crops to learn from, by the number of films."""
_CROP_FACTORS = {20: 1, 50: 1.5}
"""What that is multiplied by, by the number of slots."""


class Refiner(nn.Module):
    """ResNet-18 up to its third stage under a small feature pyramid (Lin et al. 2017)."""

    def __init__(self, layout: Layout) -> None:
        super().__init__()
        self.point_count = len(layout)
        self.trunk = resnet18()
        self.lateral = nn.ModuleList(convolution(n, _WIDTH, 1, relu=False) for n in (64, 128, 256))
        self.merge = nn.ModuleList(convolution(_WIDTH, _WIDTH, 3) for _ in range(2))
        self.head = nn.Conv2d(_WIDTH, 4 * (self.point_count + len(layout.outlines)), 1)
        nn.init.zeros_(self.head.weight)
        self.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def forward(self, pictures: Tensor) -> tuple[Tensor, Tensor]:
        """Logits for the place of each point, by cell, and for each outline's mask, by pixel."""
        *finer, features = (
            lateral(level)
            for lateral, level in zip(self.lateral, self.trunk(pictures), strict=True)
        )
        for merge, level in zip(self.merge, reversed(finer), strict=True):
            features = merge(
                level + functional.interpolate(features, scale_factor=2, mode="bilinear")
            )
        logits = functional.pixel_shuffle(self.head(features), 2).contiguous() * _GAIN
        places, masks = logits[:, : self.point_count], logits[:, self.point_count :]
        if masks.numel():
            masks = functional.interpolate(masks, SIDE, mode="bilinear")
        return places.flatten(2).log_softmax(dim=2), masks

    def fit(self, films: TrainingSet, step: float, run: Run) -> None:
        # The first layers already find edges; leaving them as they are saves a quarter of the time.
        self.trunk.stem.requires_grad_(False)
        self.trunk.stages[0].requires_grad_(False)
        stream = batches(films, step, _BATCH, run.random)
        crops = np.interp(films.film_count, [*_CROPS], [*_CROPS.values()])
        factor = np.interp(self.point_count, [*_CROP_FACTORS], [*_CROP_FACTORS.values()])
        steps = run.steps(crops * factor / _BATCH)
        optimise(
            self,
            lambda _: self._loss(next(stream)),
            steps=steps,
            rate=_RATE,
            run=run,
            gently=self.trunk,
        )

    def _loss(self, batch: Batch) -> Tensor:
        device = device_of(self)
        places, masks = self(batch.pictures.to(device))
        loss: Tensor = places.new_zeros(())
        if (asked := batch.point_weights > 0).any():
            cells = (
                torch.from_numpy(View(np.eye(3), SIDE, SIDE).centres(_CELL)).float().flatten(0, 1)
            )
            apart = (cells - batch.points[asked][:, None]).norm(dim=2).to(device)
            target = (-0.5 * (apart / _TARGET_WIDTH) ** 2).softmax(dim=1)
            answer = places[asked.to(device)]
            each = (_DISTANCE_WEIGHT * answer.exp() * apart - target * answer).sum(dim=1)
            loss = loss + each @ batch.point_weights[asked].to(device)
        if (asked := batch.mask_weights > 0).any():
            answer, target = masks[asked.to(device)], batch.masks[asked].to(device)
            each = functional.binary_cross_entropy_with_logits(answer, target, reduction="none")
            loss = loss + _MASK_WEIGHT * each.mean(dim=(1, 2)).sum()
        return loss / len(places)

    def _answers(
        self, film: Film, pose: Floats, views: list[View]
    ) -> Iterator[tuple[Tensor, Tensor]]:
        """The network's two outputs for each view, computed a few views at a time."""
        pictures = standardise(torch.stack([film.sample(view.posed(pose)) for view in views]))
        for some in torch.split(pictures, 24):
            yield from zip(*self(some.to(device_of(self))), strict=True)

    def places(
        self, film: Film, pose: Floats, around: Floats, linear: Floats
    ) -> tuple[Floats, Floats]:
        """For a crop around each slot: slots × cells × 2 places, and the chance of each."""
        views = [view_around(point, linear, SIDE, SIDE) for point in around]
        answers = enumerate(self._answers(film, pose, views))
        chances = np.stack([as_floats(places[slot].exp()) for slot, (places, _) in answers])
        return np.stack([view.centres(_CELL).reshape(-1, 2) for view in views]), chances

    def mask(self, film: Film, pose: Floats, view: View, index: int, rough: Floats) -> Floats:
        """The logits of one outline's mask in a view, from crops along a rough outline."""
        centres: list[Floats] = []
        for point in apply(invert(view.matrix), rough).round().clip(0, (view.columns, view.rows)):
            if not centres or distances(np.array(centres), point).min() >= _TILE_SPACING:
                centres.append(point)
        half = SIDE // 2
        views = [View(view.matrix @ similarity(shift=c - half), SIDE, SIDE) for c in centres]
        answers = (as_floats(masks[index]) for _, masks in self._answers(film, pose, views))
        bell = np.sin(math.pi * (np.arange(SIDE) + 0.5) / SIDE) ** 2
        window = np.outer(bell, bell)
        total, weight = np.zeros((2, view.rows + SIDE, view.columns + SIDE))
        for (left, top), answer in zip(np.array(centres, dtype=int), answers, strict=True):
            total[top : top + SIDE, left : left + SIDE] += window * answer
            weight[top : top + SIDE, left : left + SIDE] += window
        return np.asarray(total / (weight + 0.02))[half:-half, half:-half]
