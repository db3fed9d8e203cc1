"""The pictures on a plan: the film around its marks, with the construction drawn over it."""

import base64
from dataclasses import dataclass

import numpy as np

from annotate.cases.films import load_pixels
from annotate.cases.models import Case
from annotate.protocols.measuring import Measured
from morphometry.imaging.grey import to_display
from morphometry.imaging.pictures import to_png

Box = tuple[float, float, float, float]

_MOST_PIXELS_A_SIDE = 1600


@dataclass(frozen=True)
class Panel:
    """An SVG picture in image pixels, but with y stretched so that a millimetre is square."""

    view_box: str
    picture: str
    """A data URL, so that a saved plan is one file."""
    box: Box
    figures: list[tuple[str, str]]
    """The CSS class and the path data of each mark and construction."""


def draw_panels(case: Case, measured: Measured) -> list[Panel]:
    """The whole construction, and a close-up if it has a circle that is small in it."""
    aspect = measured.spacing.y / measured.spacing.x if measured.spacing else 1
    marks = measured.evaluation["derived"] | measured.marks
    drawn = [
        *(
            ("construction", c["kind"], c["points"], c.get("radius", 0))
            for c in measured.evaluation["constructions"]
        ),
        *(
            ("mark", measured.protocol.inputs_by_key[k].kind, m["points"], m.get("radius", 0))
            for k, m in marks.items()
        ),
    ]
    figures, corners, circles = [], [], []
    for role, kind, pixels, radius in drawn:
        if pixels:
            points = np.array(pixels) * (1, aspect)
            figures.append((f"{role} {kind}", _path_data(kind, points.tolist(), radius)))
            corners += [*(points - radius), *(points + radius)]
            if radius and role == "construction":
                circles += [points[0] - 1.3 * radius, points[0] + 1.3 * radius]
    limit = np.array([case.width, case.height * aspect])
    boxes = [_around(np.array(corners or [(0, 0), limit]), limit)]
    if circles and max((close := _around(np.array(circles), limit))[2:]) < 0.6 * max(boxes[0][2:]):
        boxes.append(close)
    return [_panel(case, box, aspect, figures) for box in boxes if min(box[2:]) > 0]


def _around(points: np.ndarray, limit: np.ndarray) -> Box:
    """Left, top, width and height around the points, with a margin, within the film."""
    margin = max(0.12 * np.ptp(points, axis=0).max(), 0.02 * limit.max())
    start, end = np.clip([points.min(axis=0) - margin, points.max(axis=0) + margin], 0, limit)
    return (*start.tolist(), *(end - start).tolist())


def _panel(case: Case, box: Box, aspect: float, figures: list[tuple[str, str]]) -> Panel:
    x, y, width, height = box
    level = max(0, int(np.ceil(np.log2(max(width, height / aspect) / _MOST_PIXELS_A_SIDE))))
    pixel = np.array([1, aspect]) * 2**level
    left, top = np.floor((x, y) / pixel).astype(int)
    right, bottom = np.ceil((x + width, y + height) / pixel).astype(int)
    part = load_pixels(case, level=level)[top:bottom, left:right]
    png = to_png(to_display(part, (case.window_black, case.window_white)))
    return Panel(
        view_box=" ".join(f"{value:.2f}" for value in box),
        picture=f"data:image/png;base64,{base64.b64encode(png).decode()}",
        box=(*((left, top) * pixel).tolist(), *(part.shape[::-1] * pixel).tolist()),
        figures=figures,
    )


def _path_data(kind: str, points: list[list[float]], radius: float) -> str:
    if kind == "circle":
        (x, y), arc = points[0], f"a{radius:.2f} {radius:.2f} 0 1 0"
        return f"M{x - radius:.2f} {y:.2f}{arc} {2 * radius:.2f} 0{arc} {-2 * radius:.2f} 0"
    ending = {"point": "h0", "outline": "Z"}.get(kind, "")
    return "M" + " ".join(f"{x:.2f} {y:.2f}" for x, y in points) + ending
