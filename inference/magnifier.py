"""A third look through the frozen features: around the points alone, at twice the magnification.

It is about as accurate as the refiner and errs in other ways, so the two together beat either.
"""

import math

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from inference.alignment import TrainingSet
from inference.backbones import PATCH
from inference.features import Patches, describe
from inference.films import Film
from inference.finder import Finder, Found
from inference.frames import Floats, apply, box_around, distances, invert, similarity, view_of_box
from inference.layout import Layout
from inference.locator import Lesson, Locator
from inference.shape import as_floats
from inference.training import Run

_ZOOM = 2
_PATCHES_PER_SLOT, _PATCHES = 40, (200, 600)
_TAPS = (5, 6, 7)
_VIEWS = (16, 100)  # The fewest and the most to learn from.
# How far a training view may be off: its turn in radians, the log of its zoom, and its shift.
_JITTER = (0.14, 0.1, 0.02, 0.02)
# In the close look's patches: the margin around the points, and how far off that look tends to be.
_MARGIN, _SLIP = 3, 0.25


class Magnifier(nn.Module):
    def __init__(self, layout: Layout) -> None:
        super().__init__()
        self.locator = Locator(layout)
        self.takes = nn.Buffer(torch.zeros(len(layout), dtype=torch.bool))
        """Which slots it has learned."""

    @property
    def slots(self) -> NDArray[np.bool_]:
        return np.asarray(self.takes.cpu().numpy())

    def fit(self, films: TrainingSet, finder: Finder, run: Run) -> None:
        # Outlines would spread the patches too thinly, and their masks have the last word anyway.
        for part, span in films.layout.spans():
            self.takes[span] = part.kind != "outline"
        if not self.slots.any():
            return
        count, lessons = run.views(len(films.samples), *_VIEWS), []
        for index in range(count):
            run.progress(index / count, "Learning where to look")
            position = index % len(films.samples)
            angle, scale, x, y = run.random.uniform(-1, 1, 4) * _JITTER
            jitter = similarity(math.exp(scale), angle, (x, y))
            sample, slots = films.samples[position], apply(invert(jitter), films.slots[position])
            rough = np.where(np.isnan(slots), finder.shape.mean, slots)
            rough += run.random.normal(0, _SLIP * finder.patch_size, rough.shape)
            patches = self._patches(finder, sample.film, sample.pose @ jitter, rough)
            lessons.append(Lesson(patches, np.where(self.slots[:, None], slots, np.nan)))
        self.locator.fit(lessons)

    def look(self, finder: Finder, film: Film, found: Found) -> Floats:
        """The places of the slots that it has learned."""
        rough = found.sighting.points
        if not self.slots.any():
            return rough[:0]
        patches = self._patches(finder, film, found.pose, rough)
        points: Floats = self.locator.near(patches, rough, 2 * _SLIP * finder.patch_size)
        return points[self.slots]

    def _patches(self, finder: Finder, film: Film, pose: Floats, rough: Floats) -> Patches:
        """The patches nearest to any of the points, up to a number that caps the time."""
        points, margin = rough[self.slots], _MARGIN * finder.patch_size
        box = box_around(points, margin).clip(*box_around(as_floats(finder.field), 2 * margin))
        view = view_of_box(box, finder.patch_size / _ZOOM / PATCH, PATCH)
        apart = distances(view.centres(PATCH)[:, :, None], points).min(axis=2)
        count = np.clip(_PATCHES_PER_SLOT * len(points), *_PATCHES)
        wanted = apart <= np.sort(apart, axis=None)[: int(count)][-1]
        return describe(finder.dino, film, pose, view, wanted, _TAPS)
