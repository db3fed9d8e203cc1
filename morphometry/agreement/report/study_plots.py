"""Figures of a whole study."""

import textwrap
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Ellipse
from PIL import Image, ImageDraw, ImageFilter
from scipy.spatial import ConvexHull

from morphometry.agreement.icc import Reliability
from morphometry.agreement.median import Floats
from morphometry.agreement.report.document import Plot
from morphometry.agreement.report.pictures import BLUE, FAINT, INK, MUTED, ORANGE, short
from morphometry.agreement.report.plots import shade
from morphometry.agreement.report.wording import number, percent, places, span
from morphometry.agreement.study.assistance import Pace
from morphometry.agreement.study.attribution import Cause
from morphometry.agreement.study.landmarks import Example, Landmark

_WIDE = 7.2
_YELLOW = "#f0e442"
# Shares of a film's longer side. The blur is half the height of large lettering.
_MARGIN, _BLUR = 0.04, 0.015


class Film(NamedTuple):
    """A picture to draw on: grey levels from 0 to 1, and its size in the landmarks' unit."""

    greys: Floats
    width: float
    height: float


class Step(NamedTuple):
    """A box of the flow chart, and the lines of the box that leaves it for the side."""

    text: str
    leaving: Sequence[str] = ()


def forest(rows: Sequence[tuple[str, Reliability]]) -> Plot:
    def draw(axes: Axes) -> None:
        top, edge = axes.get_xaxis_transform(), axes.get_yaxis_transform()
        bands = {
            "poor": (0, 0.5),
            "moderate": (0.5, 0.75),
            "good": (0.75, 0.9),
            "excellent": (0.9, 1),
        }
        for index, (word, band) in enumerate(bands.items()):
            axes.axvspan(*band, color=FAINT if index % 2 else "white", linewidth=0)
            style = {"fontsize": 7, "color": MUTED}
            axes.text(sum(band) / 2, 1.01, word, style, transform=top, ha="center", va="bottom")
        for row, (_, result) in enumerate(rows):
            text = number(result.icc or 0, places(result.icc))
            if result.ci and result.ci_general:
                axes.plot(result.ci_general, [row, row], color=MUTED, linewidth=0.8)
                axes.plot(result.ci, [row, row], color=BLUE, linewidth=3.5, solid_capstyle="butt")
                text += f" ({span(result.ci, places(result.icc))})"
            axes.plot(result.icc or 0, row, "o", ms=6, mfc="white", mec=INK)
            axes.text(1.02, row, text, transform=edge, va="center")
        lowest = min(result.ci[0] if result.ci else result.icc or 0 for _, result in rows)
        axes.set(xlim=(min(0, lowest - 0.02), 1.005), ylim=(len(rows) - 0.5, -0.5), xlabel="ICC")
        axes.set_xticks([0, 0.25, 0.5, 0.75, 0.9, 1], ["0", "0.25", "0.5", "0.75", "0.9", "1"])
        axes.set_yticks(range(len(rows)), [label for label, _ in rows])
        axes.spines["left"].set_visible(False)
        axes.tick_params(axis="y", length=0)

    left = 0.3 + 0.068 * max(len(label) for label, _ in rows)
    return Plot(
        "forest",
        "Every ICC (two-way random, absolute agreement, single rater). The thick bar and the "
        "figures are the 95% interval for these readers; the thin line is that for readers in "
        "general.",
        draw,
        (_WIDE + 1, 0.85 + 0.3 * len(rows)),
        (left, 0.3, 1.75, 0.5),
    )


def ellipses(example: Example, landmarks: Mapping[str, Landmark], film: Film | None) -> Plot:
    points = {key: xy for key, xy in example.points.items() if landmarks[key].points}
    reaches = [e.semi_axes_95[0] for k in points if (e := landmarks[k].ellipse) and e.semi_axes_95]
    corners = np.array(list(points.values()))
    margin = max(0.12 * float(np.ptp(corners, axis=0).max()), 1.2 * max(reaches, default=0), 1)
    low, high = corners.min(axis=0) - margin, corners.max(axis=0) + margin
    middle, size = (low + high) / 2, np.maximum(high - low, 0.5 * (high - low).max())
    low, high = middle - size / 2, middle + size / 2
    width, height = (5.2 * size / size.max()).tolist()
    ink = _YELLOW if film else ORANGE
    # On a whole limb a few millimetres would be a dot.
    zoom = 5 if 0 < max(reaches, default=0) < 0.008 * size.max() else 1
    scale = "true to scale" if zoom == 1 else f"{zoom} times enlarged"

    def draw(axes: Axes) -> None:
        if film:
            extent, greys = (0, film.width, film.height, 0), veiled(film, corners)
            axes.imshow(greys, cmap="gray", vmin=0, vmax=1.15, extent=extent, aspect="auto")
        axes.set(xlim=(low[0], high[0]), ylim=(high[1], low[1]), xticks=[], yticks=[])
        axes.set_facecolor("black" if film else FAINT)
        axes.spines[:].set_visible(False)
        for key, (x, y) in points.items():
            axes.plot(x, y, ".", color=ink, ms=2)
            if (shape := landmarks[key].ellipse) and shape.semi_axes_95:
                major, minor = (2 * zoom * semi for semi in shape.semi_axes_95)
                patch = Ellipse((x, y), major, minor, angle=shape.angle or 0, fc="none", ec=ink)
                axes.add_patch(patch)
        by_x = sorted(points, key=lambda key: points[key][0])
        for keys, side in ((by_x[: len(by_x) // 2], 0), (by_x[len(by_x) // 2 :], 1)):
            keys = sorted(keys, key=lambda key: points[key][1])
            wanted = [(high[1] - points[key][1]) / size[1] for key in keys]
            for key, level in zip(keys, _spread_out(wanted, 0.19 / height), strict=True):
                axes.annotate(
                    short(landmarks[key].label, 34),
                    (points[key][0], points[key][1]),
                    (1.02 if side else -0.02, level),
                    textcoords="axes fraction",
                    ha="left" if side else "right",
                    va="center",
                    fontsize=7.5,
                    arrowprops={
                        "arrowstyle": "-",
                        "color": "#56b4e9",
                        "linewidth": 0.5,
                        "relpos": (1 - side, 0.5),
                    },
                )
        bar = 10 ** np.floor(np.log10(size[0] / 3))
        x, y = low[0] + 0.04 * size[0], high[1] - 0.03 * size[1]
        axes.plot([x, x + bar], [y, y], color=ink, linewidth=2, solid_capstyle="butt")
        axes.text(x, y - 0.012 * size[1], f"{bar:g} {example.unit}", color=ink, fontsize=7.5)

    return Plot(
        "landmark-scatter",
        "Where readers put each landmark. Each 95% ellipse is of the offsets from the consensus "
        f"in all cases, and is drawn {scale} on the points of {example.case}."
        + " The film is blurred outside them, to hide any label."
        * bool(film),
        draw,
        (width + 4, height + 0.3),
        (2, 0.15, 2, 0.15),
    )


def veiled(film: Film, points: Floats) -> Floats:
    """The film, sharp only among and just around the points.

    A report is passed on, and a name may be burnt into a film whose file does not say so.
    """
    rows, columns = film.greys.shape
    side = max(rows, columns)
    sharp = Image.fromarray((255 * film.greys).astype(np.uint8))
    turns = np.linspace(0, 2 * np.pi, 16, endpoint=False)
    ring = _MARGIN * side * np.stack([np.cos(turns), np.sin(turns)], axis=1)
    around = (points[:, None] * (columns / film.width, rows / film.height) + ring).reshape(-1, 2)
    window = Image.new("L", sharp.size)
    ImageDraw.Draw(window).polygon(around[ConvexHull(around).vertices].ravel().tolist(), fill=255)
    blurred = sharp.filter(ImageFilter.GaussianBlur(_BLUR * side))
    window = window.filter(ImageFilter.BoxBlur(_MARGIN * side / 4))
    return np.asarray(Image.composite(sharp, blurred, window), dtype=np.float64) / 255


def errors_by_reader(landmarks: Sequence[Landmark], readers: Sequence[str]) -> Plot:
    errors = [{r: o.mean_radial_error for r, o in each.by_reader.items()} for each in landmarks]
    grid = np.array([[row.get(reader, np.nan) for reader in readers] for row in errors])
    room = (_WIDE - 1.9, 0.24 * len(landmarks))

    def draw(axes: Axes) -> None:
        labels = [each.label for each in landmarks]
        shade(axes, grid, labels, readers, darkest=float(np.nanmax(grid)) or 1, room=room)

    caption = f"Each reader's mean distance from the consensus ({landmarks[0].unit})."
    return Plot("readers", caption, draw, (_WIDE, room[1] + 0.95), (1.7, 0.15, 0.2, 0.8))


def _spread_out(levels: list[float], gap: float) -> list[float]:
    """Falling heights between 1 and 0, moved as little as keeps them `gap` apart."""
    gap = min(gap, 1 / max(len(levels), 1))
    steps = gap * np.arange(len(levels))
    pushed = np.minimum.accumulate(np.array(levels) + steps)
    return list((np.maximum(pushed, gap * len(levels)) - steps).tolist())


def causes(label: str, found: Sequence[Cause]) -> Plot:
    shown = found[:8]

    def draw(axes: Axes) -> None:
        axes.barh(range(len(shown)), [cause.share for cause in shown], 0.6, color=BLUE, alpha=0.75)
        for row, cause in enumerate(shown):
            axes.text(cause.share + 0.02, row, percent(cause.share), va="center")
        axes.set_yticks(range(len(shown)), [short(cause.label, 24) for cause in shown])
        middle, half = (len(shown) - 1) / 2, max(len(shown), 5) / 2
        axes.set(xlim=(0, 1.15), ylim=(middle + half, middle - half), xticks=[])
        axes.set_xlabel("Share of the disagreement")
        axes.spines[["left", "bottom"]].set_visible(False)
        axes.tick_params(length=0)

    caption = f"Which landmark causes the disagreement on {label}: above all {shown[0].label}."
    return Plot("causes", caption, draw, margins=(1.7, 0.15, 0.15, 0.55))


def pace(paces: Sequence[Pace]) -> Plot:
    def draw(axes: Axes) -> None:
        for row, each in enumerate(paces):
            low, first, median, third, high = np.percentile(each.seconds, [5, 25, 50, 75, 95])
            colour = BLUE if each.mode == "blind" else ORANGE
            axes.plot([low, high], [row, row], color=colour, linewidth=0.8)
            axes.plot([first, third], [row, row], color=colour, linewidth=7, solid_capstyle="butt")
            axes.plot(median, row, "o", ms=6, mfc="white", mec=INK)
        axes.set_yticks(range(len(paces)), [f"{short(p.reader, 18)}, {p.mode}" for p in paces])
        axes.set(ylim=(len(paces) - 0.5, -0.5), xlabel="Active seconds per case")
        axes.set_xlim(left=0)

    caption = "Time per case: the median, the middle half, and the 5th to 95th percentiles."
    return Plot("time", caption, draw, (_WIDE, 0.8 + 0.28 * len(paces)), (2.0, 0.15, 0.3, 0.55))


def flow_chart(steps: Sequence[Step]) -> Plot:
    sides = [
        [part for line in step.leaving for part in textwrap.wrap(short(line, 130), 46)]
        for step in steps
    ]
    gaps = [0.75 + 0.17 * len(lines) for lines in sides[:-1]]
    levels = 0.3 + np.concatenate([[0], np.cumsum(gaps)])
    height = float(levels[-1]) + 0.3

    def draw(axes: Axes) -> None:
        axes.set(xlim=(0, _WIDE), ylim=(height, 0))
        axes.axis("off")
        box = {"boxstyle": "round,pad=0.6", "fc": "white", "ec": MUTED, "lw": 0.8}
        arrow = {"arrowstyle": "-|>", "color": MUTED, "linewidth": 0.8, "shrinkA": 0, "shrinkB": 0}
        for index, (step, lines, y) in enumerate(zip(steps, sides, levels, strict=True)):
            axes.text(1.8, y, step.text, ha="center", va="center", bbox=box | {"fc": FAINT})
            if index < len(gaps):
                axes.annotate(
                    "", (1.8, levels[index + 1] - 0.14), (1.8, y + 0.14), arrowprops=arrow
                )
            if lines:
                between = y + gaps[index] / 2
                axes.annotate("", (3.72, between), (1.8, between), arrowprops=arrow)
                axes.text(3.8, between, "\n".join(lines), va="center", bbox=box, linespacing=1.4)

    told = "; ".join(", ".join([step.text, *step.leaving]) for step in steps)
    return Plot("flow-chart", f"Inclusion: {told}.", draw, (_WIDE, height), (0, 0, 0, 0))
