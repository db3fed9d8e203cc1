"""Drawn lines and outlines.

Paths of one batch are brought to one length by repeating their last vertex, which changes no
result here. Nor does the order in which a path was drawn.
"""

import math

from morphometry.geometry import plane
from morphometry.geometry.arrays import (
    EPSILON,
    Array,
    cross,
    namespace,
    nonzero,
    norm,
    only_where,
    stack,
)


def close(path: Array) -> Array:
    return namespace(path).concat([path, path[..., :1, :]], axis=-2)


def chord(path: Array) -> Array:
    """The straight line through a path's two ends."""
    return plane.line_through(path[..., 0, :], path[..., -1, :])


def length(path: Array) -> Array:
    return namespace(path).sum(norm(path[..., 1:, :] - path[..., :-1, :]), axis=-1)


def area(outline: Array) -> Array:
    return abs(namespace(outline).sum(_shoelace(outline), axis=-1)) / 2


def centroid(outline: Array) -> Array:
    xp = namespace(outline)
    weights = _shoelace(outline)
    total = xp.sum(weights, axis=-1)
    moment = xp.sum((outline[..., :-1, :] + outline[..., 1:, :]) * weights[..., None], axis=-2)
    return only_where(abs(total) > EPSILON, moment / nonzero(3 * total)[..., None], 1)


def reach(path: Array, line: Array, towards: Array) -> Array:
    """How far a path gets from a line, on the side of `towards`."""
    sign, defined = plane.side(towards, line)
    heights = sign[..., None] * plane.across(path, line[..., None, :, :])
    return only_where(defined, namespace(path).max(heights, axis=-1))


def intersect(line: Array, path: Array) -> Array:
    """Where a line cuts a path; of several cuts, the nearest to the line's middle."""
    xp = namespace(path)
    cuts, cut = _cuts(path, plane.across(path, line[..., None, :, :]))
    middle = plane.midpoint(line[..., 0, :], line[..., 1, :])
    gaps = xp.where(cut, plane.distance(cuts, middle[..., None, :]), math.inf)
    first = xp.argmin(gaps, axis=-1)[..., None] == xp.arange(cut.shape[-1], device=path.device)
    nearest = xp.sum(xp.where(first[..., None], cuts, 0.0), axis=-2)
    return only_where(xp.any(cut, axis=-1), nearest, 1)


def top(outline: Array) -> Array:
    """The highest point in the image; the middle of the top, if that is flat."""
    x, y = outline[..., 0], outline[..., 1]
    least = namespace(y).min(y, axis=-1)
    return stack(_middle(x, y <= least[..., None] + EPSILON), least)


def bottom_centre(outline: Array, share: Array) -> Array:
    """The lowest point midway between the sides of the lowest `share` of an outline's height.

    This is the A3LMNet rule for the tibial plafond, which passes over the malleolus.
    """
    xp = namespace(outline)
    x, y = outline[..., 0], outline[..., 1]
    lowest = xp.max(y, axis=-1)
    depth = y - (lowest - share * (lowest - xp.min(y, axis=-1)))[..., None]
    rim, on_rim = _cuts(outline, depth)
    middle = _middle(xp.concat([x, rim[..., 0]], axis=-1), xp.concat([depth >= 0, on_rim], axis=-1))
    cuts, cut = _cuts(outline, x - middle[..., None])
    floor = xp.max(xp.where(cut, cuts[..., 1], -math.inf), axis=-1)
    return only_where(xp.any(cut, axis=-1), stack(middle, floor), 1)


def _shoelace(outline: Array) -> Array:
    return cross(outline[..., :-1, :], outline[..., 1:, :])


def _cuts(path: Array, heights: Array) -> tuple[Array, Array]:
    """For each edge: where `heights`, given at the vertices, passes zero, and whether it does."""
    xp = namespace(path)
    heights = xp.where(abs(heights) < EPSILON, 0.0, heights)
    start, end = heights[..., :-1], heights[..., 1:]
    cuts = plane.along(path[..., :-1, :], path[..., 1:, :], start / nonzero(start - end))
    return cuts, start * end <= 0


def _middle(values: Array, chosen: Array) -> Array:
    xp = namespace(values)
    least = xp.min(xp.where(chosen, values, math.inf), axis=-1)
    return (least + xp.max(xp.where(chosen, values, -math.inf), axis=-1)) / 2
