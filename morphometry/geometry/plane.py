"""Points, straight lines and circles.

No result depends on the handedness of the axes. Where a sign or a side is needed, a further
point, `towards`, says which is positive.
"""

import math

from morphometry.geometry.arrays import (
    EPSILON,
    Array,
    cross,
    degrees_of,
    dot,
    namespace,
    nonzero,
    norm,
    only_where,
    quarter_turn,
    stack,
    unit,
)


def distance(a: Array, b: Array) -> Array:
    return norm(b - a)


def midpoint(a: Array, b: Array) -> Array:
    return (a + b) / 2


def along(a: Array, b: Array, fraction: Array) -> Array:
    return a + (b - a) * fraction[..., None]


def advance(a: Array, b: Array, length: Array) -> Array:
    """The point at `length` from `a` in the direction of `b`."""
    return only_where(distance(a, b) > EPSILON, a + unit(b - a) * length[..., None], 1)


def line_through(a: Array, b: Array) -> Array:
    return only_where(distance(a, b) > EPSILON, stack(a, b, axis=-2), 2)


def span(line: Array) -> Array:
    """The vector from a line's first point to its second."""
    return line[..., 1, :] - line[..., 0, :]


def across(point: Array, line: Array) -> Array:
    """A point's distance from a line, with a sign that a mirror would reverse."""
    return cross(unit(span(line)), point - line[..., 0, :])


def side(towards: Array, line: Array) -> tuple[Array, Array]:
    """The sign that makes `across` positive for `towards`, and whether there is one."""
    height = across(towards, line)
    return namespace(height).sign(height), abs(height) > EPSILON


def distance_to_line(point: Array, line: Array) -> Array:
    return abs(across(point, line))


def offset(point: Array, line: Array, towards: Array) -> Array:
    sign, defined = side(towards, line)
    return only_where(defined, sign * across(point, line))


def position(point: Array, line: Array) -> Array:
    """How far along a line, from its first point, `point` projects."""
    return dot(unit(span(line)), point - line[..., 0, :])


def project(point: Array, line: Array) -> Array:
    return line[..., 0, :] + unit(span(line)) * position(point, line)[..., None]


def parallel_through(line: Array, point: Array) -> Array:
    return line + (point - project(point, line))[..., None, :]


def parallel_at(line: Array, length: Array, towards: Array) -> Array:
    sign, defined = side(towards, line)
    shift = quarter_turn(unit(span(line))) * (sign * length)[..., None]
    return only_where(defined, line + shift[..., None, :], 2)


def perpendicular(line: Array, point: Array) -> Array:
    """The perpendicular centred on `point`. Its direction has no meaning."""
    half = quarter_turn(span(line)) / 2
    return stack(point - half, point + half, axis=-2)


def intersect(first: Array, second: Array) -> Array:
    direction = unit(span(first))
    sine = cross(unit(span(second)), direction)
    steps = -across(first[..., 0, :], second) / nonzero(sine)
    return only_where(abs(sine) > EPSILON, first[..., 0, :] + direction * steps[..., None], 1)


def angle_at(a: Array, vertex: Array, b: Array) -> Array:
    """From 0° to 180°."""
    u, v = a - vertex, b - vertex
    defined = (norm(u) > EPSILON) & (norm(v) > EPSILON)
    return only_where(defined, degrees_of(abs(cross(u, v)), dot(u, v)))


def directed_angle(first: Array, second: Array) -> Array:
    """Between the lines' directions, from 0° to 180°."""
    u, v = span(first), span(second)
    return degrees_of(abs(cross(u, v)), dot(u, v))


def acute_angle(first: Array, second: Array) -> Array:
    return 90 - abs(slope(first, second))


def slope(line: Array, axis: Array) -> Array:
    """Between a line and the perpendicular to an axis; positive if it runs with the axis."""
    u, v = span(line), span(axis)
    return degrees_of(dot(u, v), abs(cross(u, v)))


def bend(a: Array, vertex: Array, b: Array, towards: Array) -> Array:
    """How far a–vertex–b is from straight; positive if the vertex bulges to `towards`."""
    u, v = vertex - a, b - vertex
    sign, sided = side(towards, stack(vertex, vertex + b - a, axis=-2))
    defined = sided & (norm(u) > EPSILON) & (norm(v) > EPSILON)
    return only_where(defined, sign * degrees_of(cross(v, u), dot(u, v)))


def turn(point: Array, centre: Array, degrees: Array, towards: Array) -> Array:
    """`point` turned about `centre`, the short way round to `towards`."""
    xp = namespace(point)
    sign, defined = side(towards, stack(centre, point, axis=-2))
    radians = (sign * degrees * (math.pi / 180))[..., None]
    arm = point - centre
    turned = centre + arm * xp.cos(radians) + quarter_turn(arm) * xp.sin(radians)
    return only_where(defined, turned, 1)


def circle(centre: Array, radius: Array) -> Array:
    return only_where(radius > 0, stack(centre[..., 0], centre[..., 1], radius), 1)


def circle_through(a: Array, b: Array, c: Array) -> Array:
    u, v = b - a, c - a
    arm = quarter_turn(u * dot(v, v)[..., None] - v * dot(u, u)[..., None])
    arm = arm / nonzero(2 * cross(u, v))[..., None]
    return only_where(abs(cross(unit(u), unit(v))) > EPSILON, circle(a + arm, norm(arm)), 1)
