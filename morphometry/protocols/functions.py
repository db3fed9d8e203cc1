"""Everything that an expression can call."""

import math
import operator
from collections.abc import Callable
from dataclasses import dataclass

from morphometry.geometry import arrays, paths, plane
from morphometry.geometry.arrays import Array, namespace


@dataclass(frozen=True, eq=False)
class Function:
    """One form of a function.

    `takes` and `gives` name kinds of value. A `ray` is a line whose direction comes from anatomy;
    a `number` has any unit, the same throughout the call; a `curve` is a path or an outline.
    `undefined` is the reason given when the result is NaN, with the arguments' names filled in.
    """

    name: str
    takes: str
    gives: str
    compute: Callable[..., Array]
    undefined: str = "{call} is out of range"


def _nearest(value: Array, sizes: Array) -> Array:
    xp = namespace(value)
    # The margin makes a tie go to the smaller size whatever the rounding error.
    borders = (sizes[1:] + sizes[:-1]) / 2 + 1e-9
    return sizes[xp.sum(xp.astype(value[..., None] > borders, xp.int64), axis=-1)]


def _sin(degrees: Array) -> Array:
    return namespace(degrees).sin(degrees * (math.pi / 180))


def _cos(degrees: Array) -> Array:
    return _sin(90 - degrees)


_COINCIDE = "{0} and {1} coincide"
_NO_SIDE = "{2} lies on the line, so it shows no side"

FUNCTIONS = (
    Function("distance", "point point", "length", plane.distance),
    Function("distance", "point line", "length", plane.distance_to_line),
    Function("offset", "point line point", "length", plane.offset, _NO_SIDE),
    Function("position", "point ray", "length", plane.position),
    Function("reach", "curve line point", "length", paths.reach, _NO_SIDE),
    Function("length", "curve", "length", paths.length),
    Function("radius", "circle", "length", lambda circle: circle[..., 2]),
    Function("area", "outline", "area", paths.area),
    Function(
        "angle", "point point point", "angle", plane.angle_at, "{1} coincides with {0} or {2}"
    ),
    Function("angle", "line line", "angle", plane.acute_angle),
    Function("directed_angle", "ray ray", "angle", plane.directed_angle),
    Function("slope", "ray ray", "angle", plane.slope),
    Function(
        "bend",
        "point point point point",
        "angle",
        plane.bend,
        "{1} coincides with {0} or {2}, or {3} shows no side",
    ),
    Function("midpoint", "point point", "point", plane.midpoint),
    Function("along", "point point ratio", "point", plane.along),
    Function("along", "point point length", "point", plane.advance, _COINCIDE),
    Function("project", "point line", "point", plane.project),
    Function("intersect", "line line", "point", plane.intersect, "{0} and {1} are parallel"),
    Function("intersect", "line curve", "point", paths.intersect, "{1} does not reach {0}"),
    Function(
        "turn", "point point angle point", "point", plane.turn, "{0}, {1} and {3} are in line"
    ),
    Function("centre", "circle", "point", lambda circle: circle[..., :2]),
    Function("centre", "outline", "point", paths.centroid, "{0} has no area"),
    Function("top", "outline", "point", paths.top),
    Function("bottom_centre", "outline ratio", "point", paths.bottom_centre),
    Function("line", "point point", "ray", plane.line_through, _COINCIDE),
    Function("line", "path", "line", paths.chord, "The ends of {0} coincide"),
    Function("parallel", "ray point", "ray", plane.parallel_through),
    Function("parallel", "line point", "line", plane.parallel_through),
    Function("parallel", "ray length point", "ray", plane.parallel_at, _NO_SIDE),
    Function("parallel", "line length point", "line", plane.parallel_at, _NO_SIDE),
    Function("perpendicular", "line point", "line", plane.perpendicular),
    Function("circle", "point length", "circle", plane.circle, "{1} is not above zero"),
    Function(
        "circle_through",
        "point point point",
        "circle",
        plane.circle_through,
        "{0}, {1} and {2} are in line",
    ),
    Function("nearest", "number list", "number", _nearest),
    Function("abs", "number", "number", abs),
    Function("min", "number number", "number", lambda a, b: namespace(a).minimum(a, b)),
    Function("max", "number number", "number", lambda a, b: namespace(a).maximum(a, b)),
    Function("min", "list", "number", lambda sizes: sizes[0]),
    Function("max", "list", "number", lambda sizes: sizes[-1]),
    Function("sqrt", "area", "length", arrays.root, "{0} is negative"),
    Function("sqrt", "ratio", "ratio", arrays.root, "{0} is negative"),
    Function("sin", "angle", "ratio", _sin),
    Function("cos", "angle", "ratio", _cos),
    Function("tan", "angle", "ratio", lambda angle: arrays.divide(_sin(angle), _cos(angle))),
    Function("atan", "ratio", "angle", lambda x: namespace(x).atan(x) * (180 / math.pi)),
)

OPERATORS = (
    Function("+", "number number", "number", operator.add),
    Function("-", "number number", "number", operator.sub),
    Function("-", "number", "number", operator.neg),
    Function("+", "number", "number", operator.pos),
    Function("<", "number number", "truth", operator.lt),
    Function("<=", "number number", "truth", operator.le),
    Function(">", "number number", "truth", operator.gt),
    Function(">=", "number number", "truth", operator.ge),
    Function("==", "number number", "truth", operator.eq),
    Function("==", "text text", "truth", operator.eq),
    Function("!=", "number number", "truth", operator.ne),
    Function("!=", "text text", "truth", operator.ne),
    Function("not", "truth", "truth", operator.invert),
)

# These two change the unit, which the compiler works out.
MULTIPLY = Function("*", "number number", "number", operator.mul)
DIVIDE = Function("/", "number number", "number", arrays.divide, "{1} is zero")
