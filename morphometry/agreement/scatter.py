"""How far points fall from their reference, and in which direction."""

import math
from dataclasses import dataclass

import numpy as np

from morphometry.agreement.concordance import INCLUSIVE
from morphometry.agreement.intervals import rounding_noise
from morphometry.agreement.median import Floats

RADII_MM = (2, 2.5, 3, 4)
_SDS_HOLDING_95 = math.sqrt(-2 * math.log(0.05))


@dataclass(frozen=True)
class Distances:
    unit: str
    points: int
    mean_radial_error: float | None
    median: float | None
    sd: float | None
    maximum: float | None
    within: dict[str, float | None]
    """The share within each radius, which is known only in millimetres."""
    reason: str | None


@dataclass(frozen=True)
class Ellipse:
    """The scatter of points, not the uncertainty of their mean."""

    points: int
    centre: list[float] | None = None
    covariance: list[list[float]] | None = None
    semi_axes: tuple[float, float] | None = None
    """One standard deviation along the major and the minor axis."""
    semi_axes_95: tuple[float, float] | None = None
    angle: float | None = None
    """Of the major axis, in degrees from +x towards +y."""
    reason: str | None = None


def radial_error(distances: Floats, unit: str) -> Distances:
    """Summarise distances from a reference, leaving out NaN."""
    found = distances[~np.isnan(distances)]
    within: dict[str, float | None] = {
        f"{radius:g}": float((found <= radius + INCLUSIVE).mean())
        if unit == "mm" and found.size
        else None
        for radius in RADII_MM
    }
    if not found.size:
        reason = "No case has this from two sources."
        return Distances(unit, 0, None, None, None, None, within, reason)
    return Distances(
        unit=unit,
        points=found.size,
        mean_radial_error=float(found.mean()),
        median=float(np.median(found)),
        sd=float(found.std(ddof=1)) if found.size > 1 else None,
        maximum=float(found.max()),
        within=within,
        reason=None if unit == "mm" else "These films have no scale, so distances are in pixels.",
    )


def ellipse_of(points: Floats) -> Ellipse:
    """The covariance ellipse of `(points, 2)`."""
    if len(points) < 3:
        return Ellipse(len(points), reason="An ellipse needs at least three points.")
    centre = points.mean(axis=0).tolist()
    if np.ptp(points, axis=0).max() <= rounding_noise(points):
        reason = "All the points coincide, so there is no ellipse."
        return Ellipse(len(points), centre, [[0.0, 0.0], [0.0, 0.0]], reason=reason)
    covariance = np.cov(points.T)
    variances, directions = np.linalg.eigh(covariance)
    minor, major = np.sqrt(np.maximum(variances, 0)).tolist()
    return Ellipse(
        points=len(points),
        centre=centre,
        covariance=covariance.tolist(),
        semi_axes=(major, minor),
        semi_axes_95=(major * _SDS_HOLDING_95, minor * _SDS_HOLDING_95),
        angle=math.degrees(math.atan2(directions[1, 1], directions[0, 1])) % 180,
    )
