"""The second stage: one small network that looks closely at every point and along every outline."""

import math

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from inference.alignment import TrainingSet
from inference.backbones import convolution, resnet18
from inference.crops import OUTLINE_WEIGHT, SIDE, Batch, H, batches, standardise
from inference.films import Film
from inference.frames import Floats, View, apply, distances, invert, similarity, view_around
from inference.layout import Layout
from inference.shape import as_floats
from inference.training import Run, device_of, optimise

_WIDTH = 64
CELL = 2
"""Crop pixels to a cell of the network's output."""
_TARGET_WIDTH = 2.0  # In crop pixels.
_TILE_SPACING = 14


class Refiner(nn.Module):
    """ResNet-18 up to its third stage under a small feature pyramid (Lin et al. 2017)."""

    def __init__(self, layout: Layout) -> None:
        super().__init__()
        self.point_count = len(layout.point_slots)
        self.workload = self.point_count + OUTLINE_WEIGHT * len(layout.outlines)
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
        logits = functional.pixel_shuffle(self.head(features), 2).contiguous() * H.get("gain", 3)
        places, masks = logits[:, : self.point_count], logits[:, self.point_count :]
        if masks.numel():
            masks = functional.interpolate(masks, SIDE, mode="bilinear")
        return places.flatten(2).log_softmax(dim=2), masks

    def fit(self, films: TrainingSet, step: float, run: Run) -> None:
        for frozen in (self.trunk.stem, self.trunk.stages[0])[: H.get("freeze", 2)]:
            frozen.requires_grad_(False)
        size = H.get("batch", 16)
        stream = batches(films, step, size, run.random)
        crops = H.get("crops") or np.interp(films.film_count, [5, 25, 150], [7000, 16000, 42000])
        steps = run.steps(crops / size)
        optimise(
            self, lambda _: self._loss(next(stream)), steps=steps, rate=H.get("lr", 2e-3), run=run
        )

    def _loss(self, batch: Batch) -> Tensor:
        device = device_of(self)
        places, masks = self(batch.pictures.to(device))
        loss = places.new_zeros(())
        if (asked := batch.point_weights > 0).any():
            cells = (
                torch.from_numpy(View(np.eye(3), SIDE, SIDE).centres(CELL)).float().flatten(0, 1)
            )
            apart = (cells - batch.points[asked][:, None]).norm(dim=2).to(device)
            target = (-0.5 * (apart / H.get("sigma", _TARGET_WIDTH)) ** 2).softmax(dim=1)
            answer = places[asked.to(device)]
            each = (H.get("l1", 0.2) * answer.exp() * apart - target * answer).sum(dim=1)
            loss = loss + each @ batch.point_weights[asked].to(device)
        if (asked := batch.mask_weights > 0).any():
            answer, target = masks[asked.to(device)], batch.masks[asked].to(device)
            each = functional.binary_cross_entropy_with_logits(answer, target, reduction="none")
            loss = loss + 10 * each.mean(dim=(1, 2)).sum()
        return loss / len(places)

    def _run(self, film: Film, pose: Floats, views: list[View]) -> tuple[Tensor, Tensor]:
        pictures = standardise(torch.stack([film.sample(view.posed(pose)) for view in views]))
        answers = [self(some.to(device_of(self))) for some in pictures.split(32)]
        places, masks = (torch.cat(column) for column in zip(*answers, strict=True))
        return places, masks

    def places(
        self, film: Film, pose: Floats, around: Floats, linear: Floats
    ) -> tuple[Floats, Floats]:
        """For a crop around each point: points × cells × 2 places, and the chance of each."""
        views = [view_around(point, linear, SIDE, SIDE) for point in around]
        own = torch.arange(len(views))
        chances = self._run(film, pose, views)[0][own, own].exp()
        return np.stack([view.centres(CELL).reshape(-1, 2) for view in views]), as_floats(chances)

    def mask(self, film: Film, pose: Floats, view: View, index: int, rough: Floats) -> Floats:
        """The logits of one outline's mask in a view, from crops along a rough outline."""
        centres: list[Floats] = []
        for point in apply(invert(view.matrix), rough).round().clip(0, (view.columns, view.rows)):
            if not centres or distances(np.array(centres), point).min() >= H.get(
                "space", _TILE_SPACING
            ):
                centres.append(point)
        half = SIDE // 2
        views = [View(view.matrix @ similarity(shift=c - half), SIDE, SIDE) for c in centres]
        answers = as_floats(self._run(film, pose, views)[1][:, index])
        bell = np.sin(math.pi * (np.arange(SIDE) + 0.5) / SIDE) ** 2
        window = np.outer(bell, bell)
        total, weight = np.zeros((2, view.rows + SIDE, view.columns + SIDE))
        for (left, top), answer in zip(np.array(centres, dtype=int), answers, strict=True):
            total[top : top + SIDE, left : left + SIDE] += window * answer
            weight[top : top + SIDE, left : left + SIDE] += window
        return np.asarray(total / (weight + 0.02))[half:-half, half:-half]
