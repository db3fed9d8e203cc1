"""Closed outlines: the readers' majority, and how two outlines overlap."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from morphometry.agreement.curves import distance_to_path, resample
from morphometry.agreement.median import Floats

_VOTE_CELLS = 40_000
_OVERLAP_CELLS = 250_000
_BOUNDARY_POINTS = 200


class Overlap(NamedTuple):
    """How two outlines agree. Distances are in the outlines' own unit."""

    dice: float
    iou: float
    boundary_f1: float
    surface_distance: float
    """The mean distance of each boundary from the other."""
    hausdorff95: float


class _Grid(NamedTuple):
    """Square cells over some outlines, with a margin. `origin` is the first cell's centre."""

    origin: Floats
    cell: float
    rows: int
    columns: int

    @classmethod
    def around(cls, outlines: Sequence[Floats], cells: int) -> "_Grid":
        corners = np.vstack(outlines)
        low, size = corners.min(axis=0), np.ptp(corners, axis=0)
        cell = max(float(np.sqrt(size.prod() / cells)), float(size.max()) / 4000, 1e-9)
        columns, rows = (np.ceil(size / cell).astype(int) + 5).tolist()
        return cls(low - 2.5 * cell, cell, rows, columns)

    def fill(self, outline: Floats) -> NDArray[np.bool_]:
        """The cells whose centres are inside: those with an odd number of edges to their left."""
        start = (outline - self.origin) / self.cell
        end = np.roll(start, -1, axis=0)
        heights = np.arange(self.rows)[:, None]
        row, edge = np.nonzero((start[:, 1] <= heights) != (end[:, 1] <= heights))
        (x0, y0), (x1, y1) = start[edge].T, end[edge].T
        column = np.ceil(x0 + (row - y0) * (x1 - x0) / (y1 - y0)).astype(int)
        crossings = np.zeros((self.rows, self.columns), dtype=np.bool_)
        np.logical_xor.at(crossings, (row, column), True)
        return np.logical_xor.accumulate(crossings, axis=1)


def majority_outline(outlines: Sequence[Floats]) -> Floats:
    """The outline of what most readers enclosed.

    It is the zero level of the median signed distance, which is the majority vote, with a tied
    vote split halfway instead of shrinking the shape. Outlines with no majority region at all give
    the most central one.
    """
    # A third of the statistics' import time, which a study without outlines should not pay.
    from skimage.measure import approximate_polygon, find_contours

    grid = _Grid.around(outlines, _VOTE_CELLS)
    inside = np.stack([grid.fill(outline) for outline in outlines])
    depth = np.stack([np.where(m, _depth(m), -_depth(~m)) for m in inside])

    # Cells are coarse, so distances are made exact where the boundary will be interpolated.
    rows, columns = np.nonzero(np.abs(np.median(depth, axis=0)) < 2)
    near = grid.origin + np.stack([columns, rows], axis=1) * grid.cell
    for own, mask, outline in zip(depth, inside, outlines, strict=True):
        exact = distance_to_path(near, outline, closed=True) / grid.cell
        own[rows, columns] = np.where(mask[rows, columns], exact, -exact)

    contours = find_contours(np.median(depth, axis=0), 0.0)
    simplified = approximate_polygon(max(contours, key=len), 0.1)[:-1] if contours else []
    if len(simplified) < 3:
        centres = np.array([outline.mean(axis=0) for outline in outlines])
        return outlines[int(np.linalg.norm(centres - centres.mean(axis=0), axis=1).argmin())]
    majority: Floats = grid.origin + np.asarray(simplified)[:, ::-1] * grid.cell
    return majority


def _depth(mask: NDArray[np.bool_]) -> Floats:
    from scipy.ndimage import distance_transform_edt

    return np.asarray(distance_transform_edt(mask), dtype=np.float64) - 0.5


def overlap(first: Floats, second: Floats, *, tolerance: float) -> Overlap:
    """Compare two outlines. Boundary F1 counts what lies within `tolerance` of the other."""
    grid = _Grid.around([first, second], _OVERLAP_CELLS)
    a, b = grid.fill(first), grid.fill(second)
    both, either = int(np.count_nonzero(a & b)), max(int(np.count_nonzero(a | b)), 1)
    there, back = boundary_distances(first, second, closed=True)
    precision, recall = float((there <= tolerance).mean()), float((back <= tolerance).mean())
    return Overlap(
        dice=2 * both / (both + either),
        iou=both / either,
        boundary_f1=2 * precision * recall / (precision + recall) if precision + recall else 0.0,
        surface_distance=float(there.mean() + back.mean()) / 2,
        hausdorff95=float(max(np.percentile(there, 95), np.percentile(back, 95))),
    )


def boundary_distances(first: Floats, second: Floats, *, closed: bool) -> tuple[Floats, Floats]:
    """Distances to the second path from evenly spaced points of the first, and the reverse."""
    there, back = (
        distance_to_path(resample(a, _BOUNDARY_POINTS, closed=closed), b, closed=closed)
        for a, b in ((first, second), (second, first))
    )
    return there, back
