"""A radiograph as the networks see it: square pixels, grey from 0 to 1, resampled at will."""

import math
import zlib

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.spatial import ConvexHull
from torch import Tensor
from torch.nn import functional

from inference.examples import Pixels
from inference.frames import Floats, View, apply, box_around, invert, scale_of, similarity
from morphometry.errors import InputError
from morphometry.marks import Spacing

# No network looks at finer detail than this, and a training set of such films fits in memory.
_MOST_PIXELS = 1_200_000
_SURVEY_PIXELS = 40_000
_SHORTEST_SIDE = 16
_LONGEST_RATIO = 32
# Extremes that widen the range of grey levels more times than this are not anatomy.
_FREAK_RANGE = 8


class Film:
    """The grey levels of one image, and the map from its film frame to its pixels."""

    def __init__(self, pixels: Pixels, spacing: Spacing | None = None) -> None:
        if pixels.ndim != 2 or min(pixels.shape) < _SHORTEST_SIDE:
            raise InputError(f"A model needs a grey image of at least {_SHORTEST_SIDE} px a side.")
        rows, columns = pixels.shape
        height = rows * (spacing.y / spacing.x if spacing else 1)
        if max(height / columns, columns / height) > _LONGEST_RATIO:
            raise InputError(
                f"A model cannot read an image over {_LONGEST_RATIO} times as long as wide."
            )
        self.size = np.array([columns, rows], dtype=float)
        zoom = min(1, math.sqrt(_MOST_PIXELS / (height * columns)))
        grey = torch.from_numpy(np.array(pixels, dtype=np.float32)).nan_to_num_(0, 0, 0)
        grey = _resize(grey, round(height * zoom), round(columns * zoom))

        stride = math.ceil(math.sqrt(grey.numel() / _SURVEY_PIXELS))
        survey = grey[::stride, ::stride].numpy()
        self.fingerprint = zlib.crc32(survey.tobytes())
        exposed = _exposed(survey)
        darkest, brightest = np.percentile(survey[exposed], [0.5, 99.5])
        self._grey = ((grey - darkest) / (brightest - darkest or 1)).clamp_(0, 1).half()

        inside = np.argwhere(exposed)[:, ::-1]
        corners = inside[ConvexHull(inside, qhull_options="QJ").vertices]
        squares = (corners[:, None] + [[0, 0], [0, 1], [1, 0], [1, 1]]).reshape(-1, 2) * stride
        hull = ConvexHull(np.minimum(squares, grey.shape[::-1]))
        middle = box_around(hull.points).mean(axis=0)
        self._to_grey = similarity(math.sqrt(hull.volume), shift=middle)
        self.to_image: Floats = np.diag([*(self.size / grey.shape[::-1]), 1]) @ self._to_grey
        self.border = apply(invert(self._to_grey), hull.points[hull.vertices])
        """The corners of the exposed area, in the film frame."""
        self._edges = ConvexHull(self.border).equations

    def covers(self, points: Floats, margin: float = 0.0) -> NDArray[np.bool_]:
        """Which points of the film frame lie in the exposed area, or within `margin` of it."""
        return np.asarray((points @ self._edges[:, :2].T + self._edges[:, 2] <= margin).all(-1))

    def sample(self, view: View, *, mode: str = "bilinear") -> Tensor:
        """The picture in a view of the film frame, black beyond the film and free of aliasing."""
        view = view.posed(self._to_grey)
        step = scale_of(view.matrix)
        centres = view.centres()
        corners = centres[[0, 0, -1, -1], [0, -1, 0, -1]]
        box = box_around(corners, 2 * step + 2).round().clip(0, self._grey.shape[::-1])
        (left, top), (right, bottom) = box.astype(int)
        if left == right or top == bottom:
            return torch.zeros(view.rows, view.columns)
        window = self._grey[top:bottom, left:right].float()
        # Bilinear sampling blurs by itself, so the window keeps some more detail than the view.
        zoom = 1.3 / step
        if zoom < 0.9:
            window = _resize(window, round((bottom - top) * zoom), round((right - left) * zoom))
        grid = torch.from_numpy((centres - box[0]) / (box[1] - box[0]) * 2 - 1).float()
        picture = functional.grid_sample(window[None, None], grid[None], mode, align_corners=False)
        return picture[0, 0].clamp_(0, 1)


def _resize(grey: Tensor, rows: int, columns: int) -> Tensor:
    size = max(rows, 2), max(columns, 2)
    return functional.interpolate(grey[None, None], size, mode="bilinear", antialias=True)[0, 0]


def _exposed(survey: NDArray[np.float32]) -> NDArray[np.bool_]:
    """Leave out the flat filling around a film that was turned or padded."""
    corners = survey[[0, 0, -1, -1], [0, -1, 0, -1]]
    tolerance = _grey_range(survey) / 100
    exposed = np.asarray(abs(survey - np.median(corners)) > tolerance)
    is_filled = np.ptp(corners) <= tolerance and exposed.mean() > 0.1
    return exposed if is_filled else np.ones_like(exposed)


def _grey_range(survey: NDArray[np.float32]) -> float:
    """From darkest to brightest, unless that is a marker, such as one of 65535 on 12-bit data."""
    whole, bulk = float(np.ptp(survey)), float(np.ptp(np.percentile(survey, [5, 95])))
    return bulk if whole > _FREAK_RANGE * bulk else whole
