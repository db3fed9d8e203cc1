"""The small, varied pictures that the second stage learns from."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from inference.alignment import TrainingSet
from inference.frames import Floats, apply, invert, similarity, view_around
from inference.layout import RIM_POINTS
from inference.outlines import rasterise
from inference.training import shuffled
from morphometry.agreement.curves import resample

SIDE = 64
# Crops anywhere along an outline, beside those around its slots.
_RIM_CROPS = 8
# Standard deviations: of a crop's shift in its pixels, its turn in radians, and the logarithms of
# its zoom and gamma; of its skew; and of shading and grain as shares of its contrast.
_SHIFT, _TURN, _ZOOM, _GAMMA = 7, 0.15, 0.2, 0.4
_SKEW, _SHADING, _GRAIN = 0.08, 0.25, 0.06
_REACH = 22  # How far from a crop's middle a point may lie and still be learned.
_NEIGHBOUR_WEIGHT = 0.3


@dataclass(frozen=True)
class Batch:
    """Crops with their answers, in crop pixels. A weight of 0 means that there is none."""

    pictures: Tensor
    points: Tensor
    point_weights: Tensor
    masks: Tensor
    mask_weights: Tensor


def standardise(pictures: Tensor) -> Tensor:
    """Give every crop the same brightness and nearly the same contrast, whatever the exposure."""
    deviation, mean = torch.std_mean(pictures, dim=(1, 2), keepdim=True)
    return 0.45 + 0.25 * (pictures - mean) / (deviation + 0.03)


def batches(
    films: TrainingSet, step: float, size: int, random: np.random.Generator
) -> Iterator[Batch]:
    """Endless batches that visit every mark in turn. `step` is the size of a crop's pixel."""
    for subjects in shuffled(_subjects(films), size, random):
        crops = [_crop(films, *subject, step, random) for subject in subjects]
        pictures, *answers = (
            torch.from_numpy(np.stack(x)).float() for x in zip(*crops, strict=True)
        )
        yield Batch(standardise(_expose(pictures, random)), *answers)


def _subjects(films: TrainingSet) -> list[tuple[int, Floats]]:
    """Each film's index with the places that one crop may be centred on."""
    subjects = []
    for index, (sample, slots) in enumerate(zip(films.samples, films.slots, strict=True)):
        subjects += [(index, point[None]) for point in slots if not np.isnan(point[0])]
        for part in films.layout.outlines:
            if len(outline := sample.traces.get(part.key, ())):
                rim = resample(np.asarray(outline), RIM_POINTS, closed=True)
                subjects += [(index, rim)] * _RIM_CROPS
    return subjects


def _crop(
    films: TrainingSet, index: int, places: Floats, step: float, random: np.random.Generator
) -> tuple[np.ndarray, ...]:
    sample, layout = films.samples[index], films.layout
    subject = random.choice(places)
    linear = similarity(step * math.exp(random.normal(0, _ZOOM)), random.normal(0, _TURN))
    linear[:2, :2] @= np.eye(2) + random.normal(0, _SKEW, (2, 2))
    shift = random.normal(0, _SHIFT, 2).clip(-_REACH, _REACH)
    view = view_around(subject + apply(linear, shift), linear, SIDE, SIDE)

    slots = films.slots[index]
    points = np.nan_to_num(apply(invert(view.matrix), slots), nan=-SIDE)
    # Neighbours that fall well inside the crop are a lesson at no extra cost.
    point_weights = _NEIGHBOUR_WEIGHT * (abs(points - SIDE / 2).max(axis=1) < _REACH)
    point_weights[(slots == subject).all(axis=1)] = 1
    masks = np.zeros((len(layout.outlines), SIDE, SIDE), dtype=np.float32)
    for mask, part in zip(masks, layout.outlines, strict=True):
        if part.key in sample.traces:
            mask[:] = rasterise(sample.traces[part.key], view)
    # A crop seldom shows which bone it is of, so each mask is learned only where that bone is.
    mask_weights = np.asarray(masks.any(axis=(1, 2)))
    picture = sample.film.sample(view.posed(sample.pose)).numpy()
    return picture, points, point_weights, masks, mask_weights


def _expose(pictures: Tensor, random: np.random.Generator) -> Tensor:
    """Vary the gamma, the shading and the grain, as other machines and patients would."""

    def normal(*shape: int) -> Tensor:
        return torch.from_numpy(random.standard_normal((len(pictures), *shape), dtype=np.float32))

    pictures = pictures ** (_GAMMA * normal(1, 1)).exp()
    shading = _SHADING * functional.interpolate(normal(1, 4, 4), SIDE, mode="bicubic")[:, 0]
    grain = _GRAIN * normal(1, 1) * normal(SIDE, SIDE)
    return pictures + pictures.std(dim=(1, 2), keepdim=True) * (shading + grain)
