"""Maps between coordinate frames, as 3×3 matrices that act on `[x, y]` points.

Four frames occur. *Image* pixels are those of marks. The *film* frame has square pixels, its origin
in the middle of the exposed area and the root of that area as its unit. The *anatomy* frame is the
film frame of a typical training film; a *pose* maps it to the frame of another film. A *view* is a
picture that is resampled for a network, and counts in its own pixels.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]

# Points that lie closer together than this, in film units, say little about rotation and scale.
_TRUSTED_RADIUS = 0.03
_SCALES = (0.4, 2.5)


class View(NamedTuple):
    """A picture of `rows` by `columns`, whose pixel coordinates `matrix` maps to some frame."""

    matrix: Floats
    rows: int
    columns: int

    def posed(self, pose: Floats) -> "View":
        return self._replace(matrix=pose @ self.matrix)

    def centres(self, cell: int = 1) -> Floats:
        """The middle of every square of `cell` pixels, as rows × columns × 2."""
        x, y = np.meshgrid(np.arange(self.columns // cell), np.arange(self.rows // cell))
        return apply(self.matrix, (np.stack([x, y], axis=-1) + 0.5) * cell)


def view_around(centre: ArrayLike, linear: Floats, rows: int, columns: int) -> View:
    """A view whose middle is at `centre` and whose pixels have the size and turn of `linear`."""
    matrix = similarity(shift=centre) @ linear @ similarity(shift=(-columns / 2, -rows / 2))
    return View(matrix, rows, columns)


def view_of_box(box: Floats, step: float, multiple: int = 1) -> View:
    """An upright view of `[[left, top], [right, bottom]]`, with pixels of size `step`."""
    columns, rows = np.maximum(np.ceil((box[1] - box[0]) / step / multiple - 1e-6), 2) * multiple
    return view_around(box.mean(axis=0), similarity(step), int(rows), int(columns))


def box_around(points: Floats, margin: float = 0.0) -> Floats:
    return np.stack([np.nanmin(points, axis=0) - margin, np.nanmax(points, axis=0) + margin])


def similarity(
    scale: float = 1.0, angle: float = 0.0, shift: ArrayLike = (0, 0), mirrored: bool = False
) -> Floats:
    """Mirror x if asked, scale, turn by `angle` radians, and then shift."""
    cos, sin, flip = scale * math.cos(angle), scale * math.sin(angle), -1 if mirrored else 1
    x, y = np.asarray(shift, dtype=float)
    return np.array([[flip * cos, -sin, x], [flip * sin, cos, y], [0, 0, 1]])


def apply(matrix: Floats, points: ArrayLike) -> Floats:
    return np.asarray(np.asarray(points, dtype=float) @ matrix[:2, :2].T + matrix[:2, 2])


def invert(matrix: Floats) -> Floats:
    return np.asarray(np.linalg.inv(matrix), dtype=float)


def scale_of(matrix: Floats) -> float:
    return math.sqrt(abs(matrix[0, 0] * matrix[1, 1] - matrix[0, 1] * matrix[1, 0]))


def angle_of(pose: Floats) -> float:
    return math.atan2(-pose[0, 1], pose[1, 1])


def is_mirrored(pose: Floats) -> bool:
    return bool(np.linalg.det(pose) < 0)


def distances(a: Floats, b: Floats) -> Floats:
    return np.asarray(np.linalg.norm(a - b, axis=-1), dtype=float)


def fit_similarity(
    source: Floats, target: Floats, weights: Floats | None = None, mirrored: bool = False
) -> Floats:
    """The least-squares similarity from `source` to `target`, leaving out rows that hold NaN.

    It leans towards no turn and no change of size, which decides the matter for a single point.
    """
    known = ~np.isnan(source + target).any(axis=1)
    if not known.any():
        return similarity(mirrored=mirrored)
    share = np.ones(known.sum()) if weights is None else weights[known] / weights[known].mean()
    z = source[known] @ np.array([-1 if mirrored else 1, 1j])
    w = target[known] @ np.array([1, 1j])
    z_mean, w_mean = np.average(z, weights=share), np.average(w, weights=share)
    lean = _TRUSTED_RADIUS**2
    factor = (share @ ((z - z_mean).conj() * (w - w_mean)) + lean) / (
        share @ abs(z - z_mean) ** 2 + lean
    )
    scale, angle = float(np.clip(abs(factor), *_SCALES)), float(np.angle(factor))
    shift = w_mean - scale * np.exp(1j * angle) * z_mean
    return similarity(scale, angle, (shift.real, shift.imag), mirrored)
