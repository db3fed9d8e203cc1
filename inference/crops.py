"""The small, varied pictures that the second stage learns from."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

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
_REACH = 22  # How far from a crop's middle a point may lie and still be learned.
_NEIGHBOUR_WEIGHT = 0.3


class _Variety(NamedTuple):
    """How much crops are varied, as standard deviations."""

    shift: float
    """In crop pixels."""
    turn: float
    """In radians."""
    zoom: float
    """Of its logarithm, as is `gamma`."""
    skew: float
    gamma: float
    shading: float
    """As a share of the crop's contrast, as is `grain`."""
    grain: float


# By the number of films. Distortion stands in for other patients, and blurs what real ones teach.
_VARIETIES = {
    5: _Variety(shift=7, turn=0.2, zoom=0.2, skew=0.16, gamma=0.4, shading=0.25, grain=0.06),
    25: _Variety(shift=6, turn=0.1, zoom=0.11, skew=0.06, gamma=0.3, shading=0.18, grain=0.04),
    150: _Variety(shift=5, turn=0.08, zoom=0.1, skew=0.04, gamma=0.25, shading=0.15, grain=0.04),
}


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
    columns = zip(*_VARIETIES.values(), strict=True)
    variety = _Variety(*(float(np.interp(films.film_count, [*_VARIETIES], c)) for c in columns))
    for subjects in shuffled(_subjects(films), size, random):
        crops = [_crop(films, *subject, step, variety, random) for subject in subjects]
        pictures, *answers = (
            torch.from_numpy(np.stack(x)).float() for x in zip(*crops, strict=True)
        )
        yield Batch(standardise(_expose(pictures, variety, random)), *answers)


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
    films: TrainingSet,
    index: int,
    places: Floats,
    step: float,
    variety: _Variety,
    random: np.random.Generator,
) -> tuple[np.ndarray, ...]:
    sample, layout = films.samples[index], films.layout
    subject = random.choice(places)
    zoom, turn = random.normal(0, [variety.zoom, variety.turn])
    linear = similarity(step * math.exp(zoom), turn)
    linear[:2, :2] @= np.eye(2) + random.normal(0, variety.skew, (2, 2))
    shift = random.normal(0, variety.shift, 2).clip(-_REACH, _REACH)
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


def _expose(pictures: Tensor, variety: _Variety, random: np.random.Generator) -> Tensor:
    """Vary the gamma, the shading and the grain, as other machines and patients would."""

    def normal(*shape: int) -> Tensor:
        return torch.from_numpy(random.standard_normal((len(pictures), *shape), dtype=np.float32))

    pictures = pictures ** (variety.gamma * normal(1, 1)).exp()
    shading = functional.interpolate(variety.shading * normal(1, 4, 4), SIDE, mode="bicubic")[:, 0]
    grain = variety.grain * normal(1, 1) * normal(SIDE, SIDE)
    return pictures + pictures.std(dim=(1, 2), keepdim=True) * (shading + grain)
