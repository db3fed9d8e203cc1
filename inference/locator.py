"""Slots from frozen patch features, by ridge regression in closed form."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from inference.backbones import FEATURES
from inference.features import Patches
from inference.frames import Floats, apply, distances, invert, similarity
from inference.layout import SLOTS, Layout
from inference.shape import Shape, as_floats, plausibility

_HEAT_WIDTH = 0.9  # In patches, like all lengths here that are not in the anatomy frame.
_SAY_WIDTH = 0.4
_VOTING_RADIUS = 1.25
_HEAT_RIDGE = 0.3
_OFFSET_RIDGE = 1.5


@dataclass(frozen=True)
class Lesson:
    """A view of a training film with its slots, in the view's frame."""

    patches: Patches
    slots: Floats


@dataclass(frozen=True)
class Sighting:
    """What one view shows, in that view's frame."""

    points: Floats
    heights: Floats
    """Each slot's heat, which is near 0 where it is not to be seen."""
    score: float
    """The mean height, marked down for slots that are out of place."""


@dataclass(frozen=True)
class _Poll:
    """What each patch makes of each slot, as slots × patches."""

    patches: Patches
    heat: Floats
    say: Floats
    votes: Floats

    def peaks(self, fit: Floats | float = 1.0) -> np.ndarray:
        """Each slot's best patch, given how well each patch's place fits that slot."""
        return np.asarray((np.sqrt(self.heat * self.say) * fit).argmax(axis=1))

    def count(self, peaks: np.ndarray) -> Floats:
        """Each slot's mean vote, from its peak and the patches that touch it."""
        places = self.patches.places
        weights = self.say**2 * (distances(places[peaks, None], places) < 1.5 * self.patches.size)
        return np.asarray((weights[:, None] @ self.votes)[:, 0] / weights.sum(1, keepdims=True))


class Locator(nn.Module):
    """Three regressions per slot: a patch's heat, its vote on the offset, and its say in the vote.

    Heat is a broad bell around the slot, whose height tells whether the slot is there at all. Say
    is a narrow one, because only the nearest patches vote well.
    """

    def __init__(self, layout: Layout) -> None:
        super().__init__()
        self.layout = layout
        self._may_be_hidden = np.array(
            [part.may_be_hidden for part in layout.parts for _ in range(SLOTS[part.kind])]
        )
        self.heat = nn.Buffer(torch.zeros(FEATURES + 1, len(layout)))
        self.say = nn.Buffer(torch.zeros(FEATURES + 1, len(layout)))
        self.offset = nn.Buffer(torch.zeros(len(layout), FEATURES + 1, 2))

    def fit(self, lessons: Sequence[Lesson]) -> None:
        gram = torch.zeros(FEATURES + 1, FEATURES + 1)
        moments = torch.zeros(2, *self.heat.shape)
        for lesson in lessons:
            patches, design = lesson.patches, _design(lesson.patches)
            apart = distances(patches.places[:, None], lesson.slots) / patches.size
            bells = np.exp(-0.5 * np.stack([apart / _HEAT_WIDTH, apart / _SAY_WIDTH]) ** 2)
            gram.addmm_(design.T, design)
            moments += design.T @ torch.from_numpy(np.nan_to_num(bells)).float()
        # A film that lacks a slot teaches that it is nowhere. That is true of what may be hidden,
        # and for what was only left unread, this restores the peak's height.
        times_seen = np.sum([~np.isnan(lesson.slots[:, 0]) for lesson in lessons], axis=0)
        gain = np.where(self._may_be_hidden, 1, len(lessons) / times_seen.clip(min=1))
        moments *= torch.from_numpy(gain).float()
        heat, say = _solve(gram, moments, _HEAT_RIDGE * len(lessons) ** 0.5)
        self.heat.copy_(heat)
        self.say.copy_(say)
        self._fit_offsets(lessons)

    def _fit_offsets(self, lessons: Sequence[Lesson]) -> None:
        offsets = [(s.slots[:, None] - s.patches.places) / s.patches.size for s in lessons]
        for slot in range(len(self.layout)):
            voters = [np.hypot(*offset[slot].T) < _VOTING_RADIUS for offset in offsets]
            design = torch.cat(
                [_design(s.patches, v) for s, v in zip(lessons, voters, strict=True)]
            )
            wanted = np.concatenate([o[slot, v] for o, v in zip(offsets, voters, strict=True)])
            # There are fewer voters than features, so the dual form is the smaller system.
            dual = _solve(design @ design.T, torch.from_numpy(wanted).float(), _OFFSET_RIDGE)
            self.offset[slot] = design.T @ dual

    def look(self, patches: Patches, shape: Shape, earlier: Floats | None = None) -> Sighting:
        """The better sighting of two: from the mean shape, and from an `earlier` look's points.

        Unusual anatomy can fit the mean shape best in a wrong pose, which drags far slots along.
        """
        poll = self._poll(patches)
        pose = _best_pose(shape, poll.count(poll.peaks()), poll.heat, patches.places, patches.size)
        sightings = [self._settle(poll, shape, pose, shape.mean)]
        if earlier is not None:
            sightings.append(self._settle(poll, shape, similarity(), earlier))
        return max(sightings, key=lambda sighting: sighting.score)

    def _settle(self, poll: _Poll, shape: Shape, pose: Floats, expected: Floats) -> Sighting:
        """Choose for each slot the peak that is both high and where the other slots expect it."""
        patches, back, slots = poll.patches, invert(pose), np.arange(len(self.layout))
        blur, spread = patches.size**2 * np.eye(2), (0.15 * shape.radius) ** 2 * np.eye(2)
        for _ in range(3):
            fit = plausibility(apply(back, patches.places), expected, 4 * spread + blur)
            peaks = poll.peaks(fit)
            points, heights = poll.count(peaks), poll.heat[slots, peaks]
            noise = 0.3 * patches.size * heights.max() / heights
            expected, spread = shape.from_others(apply(back, points), noise)
        # That something is missing which often is says nothing against the pose or the film.
        counts = ~self._may_be_hidden | self._may_be_hidden.all()
        return Sighting(points, heights, float((heights * fit[slots, peaks] ** 0.5)[counts].mean()))

    def near(self, patches: Patches, rough: Floats, reach: float) -> Floats:
        """Each slot by its best peak within about `reach` of where it is thought to be."""
        poll = self._poll(patches)
        return poll.count(poll.peaks(plausibility(patches.places, rough, reach**2 * np.eye(2))))

    def _poll(self, patches: Patches) -> _Poll:
        design = _design(patches)
        heat, say = (as_floats(design @ w.cpu()).T.clip(min=1e-3) for w in (self.heat, self.say))
        votes = patches.places + as_floats(design @ self.offset.cpu()) * patches.size
        return _Poll(patches, heat, say, votes)


def _design(patches: Patches, rows: np.ndarray | slice = slice(None)) -> Tensor:
    return functional.pad(patches.features[rows].float(), (0, 1), value=1)


def _solve(gram: Tensor, targets: Tensor, ridge: float) -> Tensor:
    factor = torch.linalg.cholesky(gram.double() + ridge * torch.eye(len(gram)))
    return torch.cholesky_solve(targets.double(), factor).float()


def _best_pose(shape: Shape, peaks: Floats, heat: Floats, places: Floats, patch: float) -> Floats:
    """Of the poses that one or two of the highest peaks propose, the one that meets most heat."""
    mean = shape.mean @ np.array([1, 1j])
    seen = peaks @ np.array([1, 1j])
    highest = np.argsort(-heat.max(axis=1))[:12]
    first, second = (highest[index] for index in np.triu_indices(len(highest)))
    lean = patch**2
    span = mean[first] - mean[second]
    factors = (span.conj() * (seen[first] - seen[second]) + lean) / (abs(span) ** 2 + lean) + 1e-9
    shifts = (seen[first] + seen[second] - factors * (mean[first] + mean[second])) / 2

    hottest = np.argsort(-heat, axis=1)[:, :24]
    spots = places[hottest] @ np.array([1, 1j])
    apart = abs((factors[:, None] * mean + shifts[:, None])[..., None] - spots)
    nearness = np.exp(-0.5 * apart**2 / (patch**2 + (0.12 * shape.radius) ** 2))
    met = (nearness * np.take_along_axis(heat, hottest, axis=1)).max(axis=2).mean(axis=1)
    usual = np.exp(-0.5 * (np.log(abs(factors)) / 0.6) ** 2 - 0.5 * (np.angle(factors) / 1.2) ** 2)
    best = (met * usual).argmax()
    scale = float(np.clip(abs(factors[best]), 0.4, 2.5))
    return similarity(scale, np.angle(factors[best]), (shifts[best].real, shifts[best].imag))
