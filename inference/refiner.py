"""The second stage: one small network that looks closely at every point and along every outline."""

import math

import numpy as np
import torch
from scipy import ndimage
from torch import Tensor, nn
from torch.nn import functional

from inference.alignment import TrainingSet
from inference.backbones import convolution, resnet18
from inference.crops import OUTLINE_WEIGHT, SIDE, Batch, H, batches, standardise
from inference.films import Film
from inference.frames import Floats, View, similarity, view_around
from inference.layout import Layout
from inference.shape import as_floats
from inference.training import Run, device_of, optimise

_WIDTH = 64
CELL = 2
"""Crop pixels to a cell of the network's output."""
_TARGET_WIDTH = 2.0  # In crop pixels.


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

    def masks(self, film: Film, pose: Floats, view: View, coarse: Floats) -> Floats:
        """Redraw outlines × rows × columns of probabilities from crops along their borders."""
        half = SIDE // 2
        inside = np.pad(coarse > 0.5, [(0, 0), (half, half), (half, half)])
        border = inside ^ ndimage.binary_erosion(inside, np.ones((1, 3, 3)))
        # Every second point of a lattice, like the black squares of a chessboard.
        corners = [
            (top, left)
            for top in range(0, view.rows + 1, half // 2)
            for left in range(top % half, view.columns + 1, half)
            if border[:, top + 20 : top + 44, left + 20 : left + 44].any()
        ]
        if not corners:
            return coarse
        views = [
            View(view.matrix @ similarity(shift=(left - half, top - half)), SIDE, SIDE)
            for top, left in corners
        ]
        bell = np.sin(math.pi * (np.arange(SIDE) + 0.5) / SIDE) ** 2
        window = np.outer(bell, bell)
        total, weight = np.zeros(inside.shape), np.zeros(inside.shape)
        answers = as_floats(self._run(film, pose, views)[1].sigmoid())
        for (top, left), answer in zip(corners, answers, strict=True):
            here = np.s_[:, top : top + SIDE, left : left + SIDE]
            counts = window * inside[here][:, 12:-12, 12:-12].any(axis=(1, 2), keepdims=True)
            total[here] += counts * answer
            weight[here] += counts
        inner = np.s_[:, half:-half, half:-half]
        return (total[inner] + 0.02 * coarse) / (weight[inner] + 0.02)
