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
from inference.poses import figure_points, in_order_of, pose_of, radius
from inference.traces import Traces, moved, to_slots
from morphometry.agreement.curves import resample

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
    row_kinds = [kinds[key] for key in keys]
    figures = np.array([[figure_points(kinds[k], t.get(k)) for k in keys] for _, _, t in films])
    partners = side_partners(keys) | {
        k: mirror_keys[k] for k in keys if mirror_keys[k] in set(keys) - {k}
    }
    swap = [keys.index(partners.get(key, key)) for key in keys]

    mean = figures[np.isnan(figures).sum(axis=(1, 2, 3)).argmin()]
    anchors = mean.mean(axis=1)
    for _ in range(3):
        sides_apart = np.nanmax(distances(anchors, anchors[swap])) > _SIDES_APART * radius(anchors)
        poses = [pose_of(mean, figure, row_kinds, may_mirror=not sides_apart) for figure in figures]
        ordered = [in_order_of(mean, f, row_kinds, p) for f, p in zip(figures, poses, strict=True)]
        to_typical = invert(_typical(poses))
        poses = [pose @ to_typical for pose in poses]
        mean = np.nanmean([apply(invert(p), f) for p, f in zip(poses, ordered, strict=True)], 0)
        anchors = mean.mean(axis=1)

    samples = [
        Sample(key, film, moved(traces, invert(pose)), pose)
        for (key, film, traces), pose in zip(films, poses, strict=True)
    ]
    flip = fit_similarity(anchors, anchors[swap], mirrored=True)
    asymmetry = distances(apply(flip, anchors), anchors[swap]).max()
    if sides_apart and asymmetry < _SYMMETRY * radius(anchors):
        samples += [_twin(sample, flip, partners) for sample in samples]
    layout = Layout(parts=tuple(_part(key, kinds[key], partners.get(key), samples) for key in keys))
    return TrainingSet(layout, samples, may_mirror=not sides_apart)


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
