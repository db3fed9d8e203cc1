"""`quick`: find everything with frozen features, then refine it with a small network."""

import numpy as np
from scipy import ndimage
from scipy.special import expit

from inference.alignment import TrainingSet
from inference.films import Film
from inference.finder import Finder, Found
from inference.frames import Floats, box_around, distances, scale_of, similarity, view_of_box
from inference.layout import Layout, Part
from inference.magnifier import Magnifier
from inference.network import Guess, Network, Suggestion
from inference.outlines import border_doubt, depth_inside, largest_regions, trace_region
from inference.refiner import Refiner
from inference.shape import as_floats, plausibility
from inference.traces import from_slots
from inference.training import Run

# The zoom and the turn, in radians, of each look at a point, centred on the estimate so far.
_GLANCES = ((1.1, 0.08), (0.95, -0.08))
_MOST_GLANCED_TWICE = 40  # With more slots, a second glance costs more time than it is worth.
_CROP_PIXELS_PER_PATCH = 18
# How far, in patches, the finder and the magnifier are expected to be off.
_REACH, _MAGNIFIED_REACH = 0.5, 0.2
# More gives the shape more say against the picture. A magnified slot has had a second opinion.
_NOISE_PER_DOUBT, _MAGNIFIED_NOISE_PER_DOUBT = 0.4, 0.2
# A magnified slot's expected error, from the refiner's doubt and the distances from the magnifier's
# answer and from where the other slots expect it. Fitted on held-out cephalograms.
_ERROR_WEIGHTS = np.array([0.75, 0.3, 0.07])
_OUTLINE_PLAY = 8  # How far, in crop pixels, a mask can easily stray from its slots' outline.


class Quick(Network):
    learns = ("point", "line", "circle", "outline")

    def __init__(self, layout: Layout) -> None:
        super().__init__(layout)
        self.finder = Finder(layout)
        self.magnifier = Magnifier(layout)
        self.refiner = Refiner(layout)

    @property
    def _step(self) -> float:
        """A crop pixel's size follows the first stage's patches, as that stage's error does."""
        return self.finder.patch_size / _CROP_PIXELS_PER_PATCH

    def fit(self, films: TrainingSet, run: Run) -> None:
        self.finder.dino.load_pretrained(run.weights)
        self.refiner.trunk.load_pretrained(run.weights)
        self.finder.fit(films, run.between(0, 0.18))
        self.magnifier.fit(films, self.finder, run.between(0.18, 0.28))
        self.refiner.fit(films, self._step, run.between(0.28, 1))

    def suggest(self, film: Film) -> Suggestion:
        found = self.finder.find(film)
        points, doubts = self._points(film, found)
        guesses = self.finder.guesses(film, found, points, doubts)
        for part, span in self.layout.spans():
            if part.kind == "outline":
                rough = from_slots(part, points[span], self.finder.shape.mean[span])
                if guess := self._outline(film, found, part, rough):
                    guesses[part.key] = guess
        return Suggestion(guesses, self.finder.novelty(found), self.finder.embedding(found))

    def _points(self, film: Film, found: Found) -> tuple[Floats, Floats]:
        """Every slot, from all that the stages and the shape say, and its expected error."""
        shape, some = self.finder.shape, self.magnifier.slots
        magnified = self.magnifier.look(self.finder, film, found)
        refined, doubts = self._refined(film, found, magnified)
        noise = doubts * np.where(some, _MAGNIFIED_NOISE_PER_DOUBT, _NOISE_PER_DOUBT)
        points = shape.likeliest(refined, noise)
        expected, _ = shape.from_others(refined, doubts / 2)
        signs = doubts[some], distances(points[some], magnified), distances(points, expected)[some]
        doubts[some] = _ERROR_WEIGHTS @ np.stack(signs)
        return points, doubts

    def _refined(self, film: Film, found: Found, magnified: Floats) -> tuple[Floats, Floats]:
        """Pool the glances into one distribution per slot; return its median and its spread."""
        rough, some = found.sighting.points, self.magnifier.slots
        patch = np.eye(2) * self.finder.patch_size**2
        estimate = rough.copy()
        estimate[some] = magnified
        places, chances = np.empty((len(rough), 0, 2)), np.empty((len(rough), 0))
        for zoom, turn in _GLANCES[: 1 if len(rough) > _MOST_GLANCED_TWICE else None]:
            linear = similarity(self._step * zoom, turn)
            seen, chance = self.refiner.places(film, found.pose, estimate, linear)
            places, chances = np.hstack([places, seen]), np.hstack([chances, chance])
            weights = chances * plausibility(places, rough, _REACH**2 * patch)
            weights[some] *= plausibility(places[some], magnified, _MAGNIFIED_REACH**2 * patch)
            estimate = _median(places, weights)
        doubts = np.average(distances(places, estimate[:, None]), axis=1, weights=chances)
        return estimate, doubts

    def _outline(self, film: Film, found: Found, part: Part, rough: Floats) -> Guess | None:
        """The refiner's mask, held near the slots' outline where the film shows little."""
        margin = 2 * self.finder.patch_size
        bounds = box_around(as_floats(self.finder.field), 4 * margin)
        view = view_of_box(box_around(rough, margin).clip(*bounds), self._step)
        on_film = view.posed(found.pose)
        logits = self.refiner.mask(film, found.pose, view, self.layout.outlines.index(part), rough)
        depth = depth_inside(rough, view) / _OUTLINE_PLAY
        logits = ndimage.gaussian_filter(logits + 2 * depth + depth**3, sigma=1)
        probability = expit(logits) * film.covers(on_film.centres())
        regions = largest_regions(probability > 0.5, 1)
        if not regions:
            return None
        doubt = border_doubt(probability, regions[0]) * scale_of(on_film.matrix)
        return Guess(trace_region(probability, regions[0], on_film), doubt)


def _median(places: Floats, weights: Floats) -> Floats:
    """For each point, the place of least expected distance (Weiszfeld's iteration)."""
    pull = weights
    for _ in range(8):
        median: Floats = (pull[:, None] @ places)[:, 0] / pull.sum(axis=1, keepdims=True)
        pull = weights / (distances(places, median[:, None]) + 1e-3)
    return median
