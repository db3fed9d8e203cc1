"""The pose of one film's marks against the mean of all films, by their places and their shapes.

A *figure* is inputs × `FIGURE_POINTS` × 2, with NaN for what a film lacks: even steps along a line
or an outline, and otherwise one point repeated. An input's *anchor* is the mean of its points.
"""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from inference.frames import (
    Floats,
    angle_of,
    apply,
    distances,
    fit_similarity,
    is_mirrored,
    similarity,
)
from inference.layout import PartKind
from morphometry.agreement.curves import resample

FIGURE_POINTS = 100
_ALONG = np.arange(FIGURE_POINTS)
_ROLLS = (_ALONG[:, None] + _ALONG) % FIGURE_POINTS
# Every order in which a reader may have drawn the same points.
_ORDERS = {
    "line": np.stack([_ALONG, _ALONG[::-1]]),
    "outline": np.vstack([_ROLLS, _ROLLS[:, ::-1]]),
}

# Points whose width is a smaller share of their length than this do not show which way they face.
_THINNEST = 0.08
# Anchors with less than this share of their figure's radius show its turn and size poorly.
_HUDDLED = 0.5
# A figure with a smaller radius than this, in film units, is a point for all that it shows.
_SMALLEST = 0.03
# A mirror image or a half turn is believed only if it leaves this share of the misfit.
_CLEARLY = 0.8
_SLIGHT_TURN = math.radians(30)
# The misfit, in film units, that a reader's hand causes anyway.
_TREMOR = 0.002
# How much an outline's own shape counts against its place, which a joint changes: by their places,
# the bones of a bowed leg would pass for the mirror image of a knock-kneed one.
_OWN_SHAPE = 0.8


def radius(points: Floats) -> float:
    """The root mean square distance of points from their middle."""
    return float(np.sqrt(np.nanvar(points.reshape(-1, 2), axis=0).sum()))


def figure_points(kind: PartKind, trace: Floats | None) -> Floats:
    if trace is None or not len(trace):
        return np.full((FIGURE_POINTS, 2), np.nan)
    if kind in _ORDERS:
        return resample(trace, FIGURE_POINTS, closed=kind == "outline")
    return np.tile(trace[0], (FIGURE_POINTS, 1))


def in_order_of(mean: Floats, figure: Floats, kinds: Sequence[PartKind], pose: Floats) -> Floats:
    """A figure with its points in the order that best matches the posed mean."""
    ordered = figure.copy()
    for points, target, kind in zip(ordered, apply(pose, mean), kinds, strict=True):
        if kind in _ORDERS:
            points[:] = points[_ORDERS[kind][_agreement(target, points, kind).real.argmax()]]
    return ordered


def pose_of(mean: Floats, figure: Floats, kinds: Sequence[PartKind], *, may_mirror: bool) -> Floats:
    """The similarity from the mean to a figure. Shapes decide what the anchors leave open."""
    shared = np.flatnonzero(~np.isnan(mean + figure).any(axis=(1, 2)))
    if not len(shared):
        return similarity()
    mean, figure = mean[shared], figure[shared]
    kinds = [kinds[index] for index in shared.tolist()]
    source, target = mean.mean(axis=1), figure.mean(axis=1)
    facings = (False, True) if may_mirror else (False,)
    poses = [fit_similarity(source, target, mirrored=facing) for facing in facings]
    has_shape = bool(_ORDERS.keys() & kinds) and radius(mean) > _SMALLEST

    if has_shape and radius(source) < _HUDDLED * radius(mean):
        starts = (start for facing in facings for start in _starts(mean, figure, kinds, facing))
        poses = [_fit(mean, in_order_of(mean, figure, kinds, start), start) for start in starts]
    elif not may_mirror:
        return poses[0]
    elif len(source) > 2 and _roundness(source) > _THINNEST:
        plain, mirrored = (distances(apply(pose, source), target).mean() for pose in poses)
        return poses[1] if mirrored < _CLEARLY * plain else poses[0]
    elif not has_shape:
        return poses[0]
    return min(poses, key=lambda pose: _cost(mean, figure, kinds, pose))


def _roundness(points: Floats) -> float:
    """Width over length."""
    length, width = np.linalg.svd(points - points.mean(axis=0), compute_uv=False)
    return float(width / (length or 1))


def _agreement(target: Floats, points: Floats, kind: PartKind) -> NDArray[np.complex128]:
    """For each order of the points, the turn from `target` to them, times how well it fits."""
    z, w = ((curve - curve.mean(axis=0)) @ np.array([1, 1j]) for curve in (target, points))
    return np.asarray(w[_ORDERS[kind]] @ z.conj())


def _starts(mean: Floats, figure: Floats, kinds: Sequence[PartKind], facing: bool) -> list[Floats]:
    """No turn, and the turn in each quarter of the circle that best suits the largest curve."""
    largest = max(range(len(kinds)), key=lambda index: radius(mean[index]))
    faced = apply(similarity(mirrored=facing), mean[largest])
    agreement = _agreement(faced, figure[largest], kinds[largest])
    turns = np.angle(agreement[np.argsort(-abs(agreement))])
    _, best = np.unique(np.round(turns / (math.pi / 2)) % 4, return_index=True)
    return [similarity(angle=turn, mirrored=facing) for turn in (0, *turns[best])]


def _fit(mean: Floats, ordered: Floats, like: Floats) -> Floats:
    return fit_similarity(mean.reshape(-1, 2), ordered.reshape(-1, 2), mirrored=is_mirrored(like))


def _cost(mean: Floats, figure: Floats, kinds: Sequence[PartKind], pose: Floats) -> float:
    """The misfit, raised for a mirror image and for a turn, so that symmetry causes neither."""
    ordered = in_order_of(mean, figure, kinds, pose)
    misfits = distances(apply(pose, mean), ordered).mean(axis=1)
    for index in np.flatnonzero(np.equal(kinds, "outline")):
        alone = apply(_fit(mean[index], ordered[index], pose), mean[index])
        misfits[index] += _OWN_SHAPE * (distances(alone, ordered[index]).mean() - misfits[index])
    turn = abs(angle_of(pose))
    # Some turn always suits a round figure a little better, so there it must halve the misfit.
    handicap = (1 + _roundness(mean.reshape(-1, 2))) ** min(turn / _SLIGHT_TURN, 1)
    handicap /= _CLEARLY ** (is_mirrored(pose) + turn / math.pi)
    return float((misfits.mean() + _TREMOR) * handicap)
