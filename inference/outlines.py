"""From outlines to masks and back."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw
from scipy import ndimage
from skimage.measure import approximate_polygon, find_contours

from inference.frames import Floats, View, apply, invert

_SUBPIXELS = 4
_MOST_VERTICES = 150


def rasterise(outline: Floats, view: View) -> NDArray[np.float32]:
    """The share of each of a view's pixels that lies inside an outline."""
    canvas = Image.new("L", (view.columns * _SUBPIXELS, view.rows * _SUBPIXELS))
    if len(outline):
        corners = np.floor(apply(invert(view.matrix), outline) * _SUBPIXELS)
        ImageDraw.Draw(canvas).polygon(corners.ravel().tolist(), fill=255)
    return np.asarray(canvas.reduce(_SUBPIXELS), dtype=np.float32) / 255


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
