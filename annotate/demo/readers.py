"""Simulated readers, who miss the true landmarks the way that people do."""

import math
from dataclasses import dataclass, field

import numpy as np

from annotate.demo.phantoms import Phantom, Random
from annotate.demo.radiography import Points
from morphometry.marks import Mark, Marks

_SLIP_CHANCE, _SLIP_SIZE = 0.01, 5


@dataclass
class Hand:
    """Each error has three parts: a habit, an opinion of that film, and the day's scatter."""

    error_mm: float
    random: Random
    _lasting: dict[tuple[str, int | None], Points] = field(default_factory=dict)

    def read(self, phantom: Phantom, number: int) -> Marks:
        """A new reading of the study's `number`th phantom."""
        film = phantom.radiograph
        assert film.spacing, "a phantom has a scale"
        size_px = self.error_mm / film.spacing.x
        marks: Marks = {}
        for key, truth in phantom.truth.items():
            shift = 0.4 * self._kept(key, None) + 0.5 * self._kept(key, number)
            scatter = self.random.normal(0, 0.6, (len(truth["points"]), 2))
            if len(scatter) > 1:
                # An edge is easier to follow than a point on it is to find.
                shift, scatter = shift / 3, scatter / 3
            elif self.random.random() < _SLIP_CHANCE:
                scatter *= _SLIP_SIZE
            points = truth["points"] + size_px * (shift + scatter)
            marks[key] = Mark(
                points=np.clip(points, 0, (film.width, film.height)).round(2).tolist()
            )
            if "radius" in truth:
                marks[key]["radius"] = round(
                    truth["radius"] + self.random.normal(0, size_px / 2), 2
                )
        return marks

    def correct(self, suggested: Marks, phantom: Phantom, number: int) -> Marks:
        """A reading that keeps each suggestion which is near where this hand would have gone."""
        assert phantom.radiograph.spacing, "a phantom has a scale"
        near_px = 2.5 * self.error_mm / phantom.radiograph.spacing.x
        marks: Marks = {}
        for key, own in self.read(phantom, number).items():
            if math.dist(own["points"][0], suggested[key]["points"][0]) < near_px:
                marks[key] = {**suggested[key], "origin": "accepted"}
            else:
                marks[key] = {**own, "origin": "corrected"}
        return marks

    def _kept(self, key: str, number: int | None) -> Points:
        return self._lasting.setdefault((key, number), self.random.normal(size=2))
