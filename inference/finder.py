"""The first stage: find the pose of the anatomy, and then every slot roughly.

A *scout* looks at the whole film coarsely, in as many poses as it takes. A second locator then
looks at the anatomy alone, upright and at its usual size, so that a turned or mirrored film ends as
the same picture as an upright one.
"""

import hashlib
import math
from dataclasses import dataclass

import numpy as np
import safetensors.torch
import torch
from torch import nn
from torch.nn import functional

from inference.alignment import Sample, TrainingSet
from inference.backbones import FEATURES, PATCH, Dino
from inference.features import Patches, describe
from inference.films import Film
from inference.frames import (
    Floats,
    View,
    angle_of,
    apply,
    box_around,
    distances,
    fit_similarity,
    invert,
    is_mirrored,
    scale_of,
    similarity,
    view_of_box,
)
from inference.layout import Layout
from inference.locator import Lesson, Locator, Sighting
from inference.network import Guess
from inference.shape import Shape, as_floats
from inference.traces import from_slots
from inference.training import Run

_SCOUT_PATCHES, _CLOSE_PATCHES = 280, 640
_SCOUT_VIEWS, _CLOSE_VIEWS = (16, 48), (10, 100)  # The fewest and the most to learn from.
_TAPS = (4, 7, 10)
_MARGIN, _SMALLEST_FIELD = 0.09, 0.4  # In film units.
_TURNS = np.radians([45, -45, 90, -90, 135, -135, 180])
_EMBEDDING = 64
_FEATURE_RECIPE = b"2"  # Change it with `_TAPS`, or with how `describe` computes features.
# A pose is taken without a search if its score is this share of a typical unseen film's.
_CONVINCING = 0.85
_NEARLY = 0.85  # A pose with this share of the best score deserves a close look too.
# A film is taken to be mirrored or upside down only if that scores this much better, because
# symmetric anatomy would otherwise have its sides exchanged by chance.
_HANDICAP = 1.08
# What an unseen film scores, as a share of a training film's score, when there is only one.
_UNSEEN_SHARE = 0.5
# A slot with less heat than this share of the usual score is not visible, if it ever was not.
_FAINT = 0.4


@dataclass(frozen=True)
class Found:
    """The first stage's answer. `pose` maps the frame of `sighting` and `patches` to the film."""

    pose: Floats
    sighting: Sighting
    patches: Patches


class Finder(nn.Module):
    def __init__(self, layout: Layout) -> None:
        super().__init__()
        self.layout = layout
        self.dino = Dino()
        self.shape = Shape(len(layout))
        self.scout, self.close = Locator(layout), Locator(layout)
        self.field = nn.Buffer(torch.zeros(2, 2))
        """The box around the anatomy that the close look takes in."""
        self.may_mirror = nn.Buffer(torch.tensor(True))
        self.usual_score = nn.Buffer(torch.tensor(1.0))
        self.sketch = nn.Buffer(torch.randn(FEATURES, _EMBEDDING))
        self.register_load_state_dict_post_hook(_refuse_nonsense)  # type: ignore[no-untyped-call]

    @property
    def patch_size(self) -> float:
        """The size of the close look's patches, in the anatomy frame."""
        return math.sqrt(np.ptp(as_floats(self.field), axis=0).prod() / _CLOSE_PATCHES)

    def fit(self, films: TrainingSet, run: Run) -> None:
        self.shape.fit(films.slots)
        self.may_mirror.fill_(films.may_mirror)
        self.field.copy_(torch.from_numpy(_field(films)).float())
        scouted = self._lessons(films, run.between(0, 0.3), scouting=True)
        self.scout.fit([lesson for _, lesson in scouted])
        lessons = self._lessons(films, run.between(0.3, 1), scouting=False)
        self.usual_score.fill_(self._unseen_score(lessons))
        self.close.fit([lesson for _, lesson in lessons])

    def _lessons(self, films: TrainingSet, run: Run, *, scouting: bool) -> list[tuple[str, Lesson]]:
        """Views of the films, each a little off, as the pose of a new film will be."""
        count = run.views(len(films.samples), *(_SCOUT_VIEWS if scouting else _CLOSE_VIEWS))
        turn, zoom = (math.radians(28), 0.18) if scouting else (math.radians(7), 0.07)
        lessons = []
        for index in range(count):
            run.progress(index / count, "Learning where to look")
            repeat, position = divmod(index, len(films.samples))
            sample = films.samples[position]
            # The same film gets the same view in the next training, which the cache then holds.
            jitter = np.random.default_rng([repeat, scouting, sample.film.fingerprint])
            angle, scale, x, y = jitter.uniform(-1, 1, 4) * [turn, zoom, 0.02, 0.02]
            pose = _rounded(sample.pose) @ similarity(math.exp(scale), angle, (x, y))
            if scouting:
                pose = similarity(math.exp(scale), angle_of(pose), mirrored=is_mirrored(pose))
                patches = self._patches(sample.film, pose, _whole_film(sample.film, pose))
            elif repeat or sample.is_twin:
                patches = self._patches(sample.film, pose, self._close_view())
            else:
                patches = self._cached_patches(sample, pose, run)
            to_view = invert(pose) @ sample.pose
            slots = apply(to_view, films.slots[position])
            lessons.append((sample.key, Lesson(patches, slots)))
        return lessons

    def _cached_patches(self, sample: Sample, pose: Floats, run: Run) -> Patches:
        view = self._close_view()
        if run.cache is None:
            return self._patches(sample.film, pose, view)
        picture = sample.film.sample(view.posed(pose)).numpy().tobytes()

        def digest(stored: bytes) -> bytes:
            """Differs for another view, for a blob that was cut short, and for an older recipe."""
            return hashlib.sha256(_FEATURE_RECIPE + picture + stored).digest()

        blob = run.cache.get(sample.key) or b""
        if blob[:32] == digest(blob[32:]):
            return Patches(view, **safetensors.torch.load(blob[32:]))
        patches = self._patches(sample.film, pose, view)
        stored = safetensors.torch.save({"chosen": patches.chosen, "features": patches.features})
        run.cache.put(sample.key, digest(stored) + stored)
        return patches

    def _unseen_score(self, lessons: list[tuple[str, Lesson]]) -> float:
        """The score of a typical film that was not learned from."""
        held_out = set(list(dict.fromkeys(key for key, _ in lessons))[1::4])
        trial = Locator(self.layout)
        trial.fit([lesson for key, lesson in lessons if key not in held_out])
        unseen = [lesson for key, lesson in lessons if key in held_out or not held_out]
        score = np.median([trial.look(lesson.patches, self.shape).score for lesson in unseen])
        return float(score) * (1 if held_out else _UNSEEN_SHARE)

    def find(self, film: Film) -> Found:
        """Try the film as it lies and mirrored, and at every angle if neither convinces."""
        facings = (False, True) if self.may_mirror else (False,)
        scouted = [self._scout(film, similarity(mirrored=facing)) for facing in facings]
        best = self._closer(film, scouted)
        if best.sighting.score < _CONVINCING * float(self.usual_score):
            poses = [similarity(angle=turn, mirrored=face) for turn in _TURNS for face in facings]
            turned = [self._scout(film, pose) for pose in poses]
            rivals = [
                found for found in turned if _merit(found) > _NEARLY * max(map(_merit, scouted))
            ]
            if rivals:
                best = max(best, self._closer(film, rivals), key=_merit)
        return best

    def _scout(self, film: Film, pose: Floats) -> Found:
        patches = self._patches(film, pose, _whole_film(film, pose))
        return Found(pose, self.scout.look(patches, self.shape), patches)

    def _closer(self, film: Film, scouted: list[Found]) -> Found:
        """Look closely at the scout's best pose, and at the second if it is nearly as good."""
        first, *others = sorted(scouted, key=_merit, reverse=True)
        close_call = [found for found in others[:1] if _merit(found) > _NEARLY * _merit(first)]
        best = max((self._look(film, found) for found in (first, *close_call)), key=_merit)
        drift = distances(apply(self._correction(best), self.shape.mean), self.shape.mean).max()
        if drift > 1.5 * self.patch_size:
            return max(self._look(film, best), best, key=_merit)
        return best

    def _look(self, film: Film, earlier: Found) -> Found:
        correction = self._correction(earlier)
        pose, points = earlier.pose @ correction, apply(invert(correction), earlier.sighting.points)
        patches = self._patches(film, pose, self._close_view())
        return Found(pose, self.close.look(patches, self.shape, points), patches)

    def _correction(self, found: Found) -> Floats:
        return fit_similarity(self.shape.mean, found.sighting.points, found.sighting.heights)

    def _close_view(self) -> View:
        return view_of_box(as_floats(self.field), self.patch_size / PATCH, PATCH)

    def _patches(self, film: Film, pose: Floats, view: View) -> Patches:
        posed = view.posed(pose)
        on_film = film.covers(posed.centres(PATCH), scale_of(posed.matrix) * 5)
        return describe(self.dino, film, pose, view, on_film | ~on_film.any(), _TAPS)

    def guesses(self, film: Film, found: Found, points: Floats, doubts: Floats) -> dict[str, Guess]:
        """The points, lines and circles that a second stage's slots stand for."""
        slots, spread = apply(found.pose, points), doubts * scale_of(found.pose)
        typical = apply(found.pose, self.shape.mean)
        seen = film.covers(slots) & (found.sighting.heights > _FAINT * float(self.usual_score))
        return {
            part.key: Guess(
                np.empty((0, 2))
                if part.may_be_hidden and not seen[span].any()
                else from_slots(part, slots[span], typical[span]),
                float(spread[span].mean()),
            )
            for part, span in self.layout.spans()
            if part.kind != "outline"
        }

    def novelty(self, found: Found) -> float:
        """0 at the usual score or above, and 1 where a third of that is lost."""
        return max(0.0, 3 * (1 - found.sighting.score / float(self.usual_score)))

    def embedding(self, found: Found) -> list[float]:
        """A random projection of how the film looks around its slots."""
        apart = distances(found.sighting.points[:, None], found.patches.places)
        weights = torch.from_numpy(np.exp(-0.5 * (apart / found.patches.size) ** 2)).float()
        looks = functional.normalize(weights, p=1) @ found.patches.features.float()
        sketches = [row.roll(slot) for slot, row in enumerate(looks @ self.sketch.cpu())]
        return functional.normalize(torch.stack(sketches).sum(dim=0), dim=0).tolist()


def _refuse_nonsense(finder: Finder, _: object) -> None:
    """A damaged file could otherwise ask for a view of any size, or divide by zero."""
    sides = np.diff(as_floats(finder.field), axis=0)
    has_field = _SMALLEST_FIELD / 2 < sides.min() <= sides.max() < 50
    has_spread = torch.linalg.eigvalsh(finder.shape.covariance.cpu()).min() > -1e-3
    if not (has_field and has_spread and finder.usual_score > 0):
        raise RuntimeError("the first stage holds impossible values")


def _merit(found: Found) -> float:
    as_it_lies = not is_mirrored(found.pose) and abs(angle_of(found.pose)) < math.pi / 2
    return found.sighting.score * (_HANDICAP if as_it_lies else 1)


def _whole_film(film: Film, pose: Floats) -> View:
    box = box_around(apply(invert(pose), film.border))
    return view_of_box(box, 1 / math.sqrt(_SCOUT_PATCHES) / PATCH, PATCH)


def _field(films: TrainingSet) -> Floats:
    """The box that holds the anatomy of nine films in ten, with a margin."""
    boxes = [
        box_around(np.vstack([*sample.traces.values(), slots]), _MARGIN)
        for sample, slots in zip(films.samples, films.slots, strict=True)
    ]
    lows, highs = np.swapaxes(boxes, 0, 1)
    box = np.stack([np.quantile(lows, 0.1, axis=0), np.quantile(highs, 0.9, axis=0)])
    box = box_around(np.vstack([box, np.nanmean(films.slots, axis=0)]))
    half = np.maximum(box[1] - box[0], _SMALLEST_FIELD) / 2
    return np.asarray(np.round((box.mean(axis=0) + np.stack([-half, half])) / 0.04) * 0.04)


def _rounded(pose: Floats) -> Floats:
    """The nearest of a lattice of poses, which seldom changes when more films are labelled."""
    scale = math.exp(round(math.log(scale_of(pose)) / 0.08) * 0.08)
    angle = round(angle_of(pose) / 0.1) * 0.1
    return similarity(scale, angle, np.round(pose[:2, 2] / 0.04) * 0.04, is_mirrored(pose))
