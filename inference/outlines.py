"""Outlines as matching points, and as masks."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw
from scipy import ndimage
from scipy.spatial import KDTree
from skimage.measure import approximate_polygon, find_contours

from inference.frames import Floats, View, apply, distances, invert
from inference.layout import RIM_POINTS, SLOTS
from morphometry.agreement.curves import resample

_SUBPIXELS = 4
_MOST_VERTICES = 150


def correspond(template: Floats, outline: Floats) -> Floats:
    """For each point of a template, the matching point of an outline.

    The match by distance along the rim is improved by drawing the template onto the outline ever
    less stiffly (non-rigid iterative closest points).
    """
    rim = resample(outline, RIM_POINTS, closed=True)
    rolls = (np.arange(RIM_POINTS)[:, None] + np.arange(RIM_POINTS)) % RIM_POINTS
    starts = np.vstack([rim[rolls], rim[::-1][rolls]])
    matched: Floats = starts[(distances(starts, template) ** 2).sum(axis=1).argmin()]
    dense = KDTree(resample(outline, 8 * RIM_POINTS, closed=True))
    drawn = template
    for stiffness in (12, 8, 6, 4, 3, 2):
        drawn = drawn + ndimage.gaussian_filter1d(matched - drawn, stiffness, axis=0, mode="wrap")
        matched = dense.data[dense.query(drawn)[1]]
    return matched


def pins(template: Floats) -> NDArray[np.int_]:
    """Which points of a template are its slots: half evenly spaced, half where it bends."""
    dx, dy = ndimage.gaussian_filter1d(template, 1.5, axis=0, order=1, mode="wrap").T
    heading = dx + 1j * dy
    bend = ndimage.gaussian_filter1d(
        abs(np.angle(heading * np.roll(heading, 1).conj())), 2, mode="wrap"
    )
    along = np.cumsum(bend + bend.mean() + 1e-9)
    return np.searchsorted(along, np.linspace(0, along[-1], SLOTS["outline"], endpoint=False))


def deform(template: Floats, slots: Floats) -> Floats:
    """A template, bent so that its pins come to lie on `slots`."""
    along, pinned = np.arange(RIM_POINTS), pins(template)
    shifts = [np.interp(along, pinned, s, period=RIM_POINTS) for s in (slots - template[pinned]).T]
    return np.asarray(template + np.stack(shifts, axis=1))


def depth_inside(outline: Floats, view: View) -> Floats:
    """Each pixel's distance from an outline, in pixels: positive inside and negative outside."""
    inside = np.pad(rasterise(outline, view) > 0.5, 1)
    depth = ndimage.distance_transform_edt(inside) - ndimage.distance_transform_edt(~inside)
    return np.asarray(depth - np.sign(depth) / 2)[1:-1, 1:-1]


def rasterise(outline: Floats, view: View) -> Floats:
    """The share of each of a view's pixels that lies inside an outline."""
    canvas = Image.new("L", (view.columns * _SUBPIXELS, view.rows * _SUBPIXELS))
    if len(outline):
        corners = np.floor(apply(invert(view.matrix), outline) * _SUBPIXELS)
        # Pillow fills all that the border touches, which would teach every outline too large.
        ImageDraw.Draw(canvas).polygon(corners.ravel().tolist(), fill=255, outline=128)
    shares: Floats = np.asarray(canvas.reduce(_SUBPIXELS), dtype=float) / 255
    return shares


def largest_regions(mask: NDArray[np.bool_], count: int) -> list[NDArray[np.bool_]]:
    """Up to `count` connected regions of a mask, largest first, with their holes filled."""
    labels, _ = ndimage.label(mask)
    order = np.argsort(-np.bincount(labels.ravel())[1:])[:count] + 1
    return [ndimage.binary_fill_holes(labels == label) for label in order]


def trace_region(probability: Floats, region: NDArray[np.bool_], view: View) -> Floats:
    """The outline of a region, drawn between pixels at the probability of one half."""
    level = np.where(region, probability.clip(min=0.501), probability.clip(max=0.499))
    contour = max(find_contours(np.pad(level, 1), 0.5), key=len)
    # A reader must be able to correct it, so it has no more vertices than it needs.
    tolerance = 0.15
    while len(vertices := approximate_polygon(contour, tolerance)) > _MOST_VERTICES:
        tolerance *= 1.3
    return apply(view.matrix, (vertices if len(vertices) > 3 else contour)[:-1, ::-1] - 0.5)


def border_doubt(probability: Floats, region: NDArray[np.bool_]) -> float:
    """The expected distance between a region's border and the true one, in the mask's pixels."""
    wrong = np.where(region, 1 - probability, probability)
    border = region & ~ndimage.binary_erosion(region)
    return float(wrong[wrong > 0.02].sum() / border.sum())
