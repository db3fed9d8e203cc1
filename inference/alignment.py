"""Bring the training films into one pose, by generalised Procrustes analysis (Gower 1975)."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from inference.films import Film
from inference.frames import (
    Floats,
    angle_of,
    apply,
    distances,
    fit_similarity,
    invert,
    is_mirrored,
    scale_of,
    similarity,
)
from inference.layout import RIM_POINTS, Layout, Part, PartKind, side_partners
from inference.outlines import correspond
from inference.traces import Traces, moved, to_slots
from morphometry.agreement.curves import resample

# Points whose width is a smaller share of their length than this do not show which way they face.
_THINNEST = 0.08
# Left and right points that lie further apart than this share of the radius show a frontal view.
_SIDES_APART = 0.3
# Anatomy whose mirror image is off by less than this share of its radius is symmetric.
_SYMMETRY = 0.2
_TEMPLATE_FILMS = 30


@dataclass(frozen=True)
class Sample:
    """A training film, its traces in the anatomy frame, and the pose that puts them on the film."""

    key: str
    film: Film
    traces: Traces
    pose: Floats
    is_twin: bool = False
    """Whether this is a film's mirror image, with left and right exchanged."""


@dataclass(frozen=True)
class TrainingSet:
    layout: Layout
    samples: list[Sample]
    may_mirror: bool
    """False where a film's mirror image could pass for the film, with left and right exchanged."""

    @cached_property
    def slots(self) -> Floats:
        """Samples × slots × 2."""
        return np.stack([to_slots(self.layout, sample.traces) for sample in self.samples])

    @cached_property
    def film_count(self) -> int:
        return sum(not sample.is_twin for sample in self.samples)


def align(
    films: Sequence[tuple[str, Film, Traces]],
    kinds: Mapping[str, PartKind],
    mirror_keys: Mapping[str, str],
) -> TrainingSet:
    """Align films, given with their keys and their traces in the film frame."""
    keys = [key for key in kinds if any(len(traces.get(key, ())) for _, _, traces in films)]
    anchors = np.array([[_anchor(kinds[k], traces.get(k)) for k in keys] for _, _, traces in films])
    partners = side_partners(keys) | {
        k: mirror_keys[k] for k in keys if mirror_keys[k] in set(keys) - {k}
    }
    swap = [keys.index(partners.get(key, key)) for key in keys]

    mean = anchors[np.isnan(anchors).sum(axis=(1, 2)).argmin()]
    for _ in range(3):
        sides_apart = np.nanmax(distances(mean, mean[swap])) > _SIDES_APART * radius(mean)
        poses = [_pose(mean, points, may_mirror=not sides_apart) for points in anchors]
        to_typical = invert(_typical(poses))
        poses = [pose @ to_typical for pose in poses]
        mean = np.nanmean([apply(invert(p), a) for p, a in zip(poses, anchors, strict=True)], 0)

    samples = [
        Sample(key, film, moved(traces, invert(pose)), pose)
        for (key, film, traces), pose in zip(films, poses, strict=True)
    ]
    flip = fit_similarity(mean, mean[swap], mirrored=True)
    if sides_apart and distances(apply(flip, mean), mean[swap]).max() < _SYMMETRY * radius(mean):
        samples += [_twin(sample, flip, partners) for sample in samples]
    layout = Layout(parts=tuple(_part(key, kinds[key], partners.get(key), samples) for key in keys))
    return TrainingSet(layout, samples, may_mirror=not sides_apart)


def radius(points: Floats) -> float:
    """The root mean square distance of points from their middle."""
    return float(np.sqrt(np.nanvar(points, axis=0).sum()))


def _anchor(kind: PartKind, trace: Floats | None) -> Floats:
    """A point that does not depend on where, or in which direction, a reader began to draw."""
    if trace is None or not len(trace):
        return np.full(2, np.nan)
    if kind in ("point", "circle"):
        return np.asarray(trace[0])
    return np.asarray(resample(trace, 100, closed=kind == "outline").mean(axis=0))


def _pose(mean: Floats, points: Floats, *, may_mirror: bool) -> Floats:
    plain, mirrored = (fit_similarity(mean, points, mirrored=flag) for flag in (False, True))
    shared = mean[~np.isnan(mean + points).any(axis=1)]
    if not may_mirror or len(shared) < 3:
        return plain
    length, width = np.linalg.svd(shared - shared.mean(axis=0), compute_uv=False)
    misfits = [np.nanmean(distances(apply(pose, mean), points)) for pose in (plain, mirrored)]
    return mirrored if width > _THINNEST * length and misfits[1] < 0.8 * misfits[0] else plain


def _typical(poses: list[Floats]) -> Floats:
    """The pose that most films are near, so that a new film seldom needs a search."""
    mirrored = sum(map(is_mirrored, poses)) > len(poses) / 2
    poses = [pose for pose in poses if is_mirrored(pose) == mirrored]
    turns = np.exp(1j * np.array([angle_of(pose) for pose in poses]))
    median_turn = turns[abs(turns[:, None] - turns).sum(axis=1).argmin()]
    scale = float(np.median([scale_of(pose) for pose in poses]))
    shift = np.median([pose[:2, 2] for pose in poses], axis=0)
    return similarity(scale, float(np.angle(median_turn)), shift, mirrored)


def _twin(sample: Sample, flip: Floats, partners: Mapping[str, str]) -> Sample:
    swapped = {partners.get(key, key): trace for key, trace in sample.traces.items()}
    traces = moved(swapped, invert(flip))
    return Sample(sample.key, sample.film, traces, sample.pose @ flip, is_twin=True)


def _part(key: str, kind: PartKind, partner: str | None, samples: list[Sample]) -> Part:
    read = [sample.traces[key] for sample in samples if key in sample.traces]
    traces = [trace for trace in read if len(trace)]
    template = traces[0][[0, -1] if kind == "line" else []]
    if kind == "outline":
        first = resample(traces[0], RIM_POINTS, closed=True)
        template = np.mean([correspond(first, trace) for trace in traces[:_TEMPLATE_FILMS]], axis=0)
    return Part(
        key=key,
        kind=kind,
        template=template.round(5).tolist(),
        partner=partner,
        may_be_hidden=len(traces) < len(read),
    )
