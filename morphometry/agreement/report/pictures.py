"""Turning a plot into SVG and PNG."""

import io
import threading
import warnings
from typing import NamedTuple

import matplotlib
import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from morphometry.agreement.report.document import Dots, Plot

PNG_DPI = 300
MAX_SPOTS = 1000
INK, MUTED, FAINT = "#17232b", "#55646e", "#eef2f4"
BLUE, ORANGE = "#0072b2", "#c4520a"

_STYLE = {
    "font.family": ["DejaVu Sans", "sans-serif"],
    "font.size": 8.5,
    "text.color": INK,
    "text.parse_math": False,
    "axes.edgecolor": MUTED,
    "axes.labelcolor": INK,
    "axes.linewidth": 0.7,
    "axes.spines.top": False,
    "axes.spines.right": False,
    # Without a fixed height, every drawing measures the axes to place a title that none has.
    "axes.titley": 1.0,
    "axes.formatter.useoffset": False,
    "xtick.color": MUTED,
    "ytick.color": MUTED,
    "xtick.labelcolor": INK,
    "ytick.labelcolor": INK,
    "legend.frameon": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "fiducial",
}
# Matplotlib's settings are global, and jobs run in threads.
_drawing = threading.Lock()


class Spot(NamedTuple):
    """Where a case's point is, in points from the picture's top left corner."""

    x: float
    y: float
    case: str


class Picture(NamedTuple):
    svg: bytes
    png: bytes
    width: int
    height: int
    spots: list[Spot]


def render(plot: Plot) -> Picture:
    (width, height), (left, top, right, bottom) = plot.size, plot.margins
    with _drawing, matplotlib.rc_context(_STYLE), warnings.catch_warnings():  # type: ignore[arg-type]
        # A name in a script that the font lacks is still right in the SVG, which holds real text.
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        figure = Figure(plot.size, dpi=72)
        FigureCanvasAgg(figure)
        inner = (width - left - right) / width, (height - top - bottom) / height
        axes = figure.add_axes((left / width, bottom / height, *inner))
        axes.locator_params(nbins=6)
        dots = plot.draw(axes)
        vector, raster = io.BytesIO(), io.BytesIO()
        figure.savefig(vector, format="svg", dpi=150, metadata={"Date": None, "Creator": None})
        figure.savefig(raster, format="png", dpi=PNG_DPI, pil_kwargs={"compress_level": 1})
        spots = []
        if dots:
            x, y = axes.transData.transform(np.stack([dots.x, dots.y], axis=1)).T
            spots = _spots(dots._replace(x=x, y=72 * height - y))
    return Picture(
        vector.getvalue(), raster.getvalue(), round(72 * width), round(72 * height), spots
    )


def _spots(dots: Dots) -> list[Spot]:
    """One spot per patch of the picture, so that a crowd of points does not bloat the page."""
    order = np.argsort(-dots.importance, kind="stable")
    patches = np.stack([dots.x[order], dots.y[order]], axis=1) // 2
    kept = order[np.sort(np.unique(patches, axis=0, return_index=True)[1])[:MAX_SPOTS]]
    return [
        Spot(round(float(dots.x[at]), 1), round(float(dots.y[at]), 1), dots.cases[at])
        for at in kept[::-1].tolist()
    ]


def short(text: str, length: int = 26) -> str:
    """A user's text, made to fit a label. The end stays, since it is what tells names apart."""
    text = "".join(filter(str.isprintable, text))
    tail = length // 3
    return text if len(text) <= length else f"{text[: length - tail - 1]}…{text[-tail:]}"
