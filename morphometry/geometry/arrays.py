"""The array operations that the figures are built from."""

import math
from typing import Any, TypeAlias

import numpy as np
from array_api_compat import array_namespace

Array: TypeAlias = Any
"""An array of any library that follows the array API, which has no static type."""

EPSILON = 1e-6
"""Lengths and sines below this count as zero."""


def namespace(array: Array) -> Any:
    """The module whose functions work on `array`."""
    # NumPy follows the standard itself; its wrapper would only add to the start-up time.
    return np if isinstance(array, np.ndarray | np.generic) else array_namespace(array)


def only_where(defined: Array, value: Array, axes: int = 0) -> Array:
    """`value`, which has `axes` more axes than `defined`, with NaN where it is not defined."""
    return namespace(value).where(defined[(..., *[None] * axes)], value, math.nan)


def stack(*parts: Array, axis: int = -1) -> Array:
    xp = namespace(parts[0])
    return xp.stack(xp.broadcast_arrays(*parts), axis=axis)


def nonzero(value: Array) -> Array:
    """`value` with ones for zeros: a divisor that keeps the gradient finite."""
    xp = namespace(value)
    return xp.where(value == 0, 1.0, value)


def divide(numerator: Array, denominator: Array) -> Array:
    return only_where(abs(denominator) > EPSILON**2, numerator / nonzero(denominator))


def root(value: Array) -> Array:
    xp = namespace(value)
    positive = value > 0
    return only_where(value >= 0, xp.where(positive, xp.sqrt(xp.where(positive, value, 1.0)), 0.0))


def dot(u: Array, v: Array) -> Array:
    return u[..., 0] * v[..., 0] + u[..., 1] * v[..., 1]


def cross(u: Array, v: Array) -> Array:
    return u[..., 0] * v[..., 1] - u[..., 1] * v[..., 0]


def norm(vector: Array) -> Array:
    return root(dot(vector, vector))


def unit(vector: Array) -> Array:
    return vector / nonzero(norm(vector))[..., None]


def quarter_turn(vector: Array) -> Array:
    return stack(-vector[..., 1], vector[..., 0])


def degrees_of(y: Array, x: Array) -> Array:
    """The angle of the vector (x, y); zero for the null vector."""
    xp = namespace(y)
    return xp.atan2(y, xp.where((x == 0) & (y == 0), 1.0, x)) * (180 / math.pi)
