"""`quick`: find everything roughly with frozen features, then refine it with a small network."""

import numpy as np
from scipy import ndimage
from skimage.transform import resize

from inference.alignment import TrainingSet
from inference.crops import H
from inference.films import Film
from inference.finder import Finder, Found
from inference.frames import Floats, View, distances, scale_of, similarity
from inference.layout import Layout
from inference.network import Guess, Network, Suggestion
from inference.outlines import border_doubt, largest_regions, trace_region
from inference.refiner import Refiner
from inference.shape import plausibility
from inference.training import Run
from morphometry.agreement.curves import distance_to_path

# The zoom and the turn, in radians, of each look at a point. Each is centred on the estimate so far.
_GLANCES = ((1.25, 0.0), (1.0, 0.12), (1.0, -0.12), (0.82, 0.0))


class Quick(Network):
    learns = ("point", "line", "circle", "outline")

    def __init__(self, layout: Layout) -> None:
        super().__init__(layout)
        self.finder = Finder(layout)
        self.refiner = Refiner(layout)

    @property
    def _step(self) -> float:
        """A crop pixel's size follows the first stage's patches, as that stage's error does."""
        return self.finder.patch_size / H.get("per", 15)

    def fit(self, films: TrainingSet, run: Run) -> None:
        self.finder.dino.load_pretrained(run.weights)
        self.refiner.trunk.load_pretrained(run.weights)
        self.finder.fit(films, run.between(0, 0.2))
        self.refiner.fit(films, self._step, run.between(0.2, 1))

    def suggest(self, film: Film) -> Suggestion:
        found = self.finder.find(film)
        guesses = {}
        if self.layout.point_slots:
            guesses |= self.finder.guesses(film, found, *self._points(film, found))
        if self.layout.outlines:
            guesses |= self._outlines(film, found)
        return Suggestion(guesses, self.finder.novelty(found), self.finder.embedding(found))

    def _points(self, film: Film, found: Found) -> tuple[Floats, Floats]:
        """Pool several glances into one distribution per point; return its median and its spread."""
        slots = self.layout.point_slots
        rough = estimate = found.sighting.points[slots]
        reach = np.eye(2) * (H.get("reach", 0.7) * self.finder.patch_size) ** 2
        places, chances = np.empty((len(slots), 0, 2)), np.empty((len(slots), 0))
        for zoom, turn in H.get("glances", _GLANCES):
            linear = similarity(self._step * zoom, turn)
            seen, chance = self.refiner.places(film, found.pose, estimate, linear)
            places, chances = np.hstack([places, seen]), np.hstack([chances, chance])
            weights = chances * plausibility(places, rough, reach)
            estimate = _median(places, weights)
        doubts = np.average(distances(places, estimate[:, None]), axis=1, weights=chances)
        return estimate, doubts

    def _outlines(self, film: Film, found: Found) -> dict[str, Guess]:
        coarse_view = found.patches.mask_view
        zoom = round(scale_of(coarse_view.matrix) / self._step)
        matrix = coarse_view.matrix @ similarity(1 / zoom)
        view = View(matrix, coarse_view.rows * zoom, coarse_view.columns * zoom)
        coarse = np.stack([resize(m, view[1:], order=1) for m in self._coarse_masks(found)])
        fine = self.refiner.masks(film, found.pose, view, coarse)
        fine *= film.covers(view.posed(found.pose).centres())
        guesses = {}
        for part, rough, probability in zip(self.layout.outlines, coarse, fine, strict=True):
            probability *= ndimage.distance_transform_edt(rough < 0.5) < 2.5 * zoom
            if (rough >= 0.5).any() and (regions := largest_regions(probability > 0.5, 1)):
                trace = trace_region(probability, regions[0], view.posed(found.pose))
                doubt = border_doubt(probability, regions[0]) * scale_of(found.pose @ matrix)
                guesses[part.key] = Guess(trace, doubt)
        return guesses

    def _coarse_masks(self, found: Found) -> list[Floats]:
        """The first stage's masks. Left and right look alike, so those are told apart by place."""
        keys = [part.key for part in self.layout.outlines]
        masks = dict(zip(keys, self.finder.close.masks(found.patches), strict=True))
        view = found.patches.mask_view
        centres = view.centres().reshape(-1, 2)
        apart = {
            part.key: distance_to_path(centres, found.sighting.points[span]).reshape(view[1:])
            for part, span in self.layout.spans()
            if part.kind == "outline"
        }
        masks |= {
            part.key: (masks[part.key] + masks[other]).clip(max=1)
            * (apart[part.key] <= apart[other])
            for part in self.layout.outlines
            if (other := part.partner) in masks
        }
        return list(masks.values())


def _median(places: Floats, weights: Floats) -> Floats:
    """For each point, the place of least expected distance (Weiszfeld's iteration)."""
    pull = weights
    for _ in range(8):
        median: Floats = (pull[:, None] @ places)[:, 0] / pull.sum(axis=1, keepdims=True)
        pull = weights / (distances(places, median[:, None]) + 1e-3)
    return median
