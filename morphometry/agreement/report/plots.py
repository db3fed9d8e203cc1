"""Figures of one measurement's values."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from morphometry.agreement.comparison import Comparison
from morphometry.agreement.intervals import Interval, Z, mean_over
from morphometry.agreement.measurement import Agreement, mean_of_others
from morphometry.agreement.median import Floats
from morphometry.agreement.ratings import Quantity, Ratings
from morphometry.agreement.report.document import Dots, Plot
from morphometry.agreement.report.pictures import BLUE, INK, MUTED, ORANGE, short
from morphometry.agreement.report.wording import counted, number, titled

_VECTOR_POINTS = 1500
_LINE_LABELS = (0.8, 0.15, 0.75, 0.55)


def pair_plots(pair: Comparison) -> list[Plot]:
    """The Bland–Altman and the scatter plot of two sources."""
    limits, ratings = pair.bland_altman, pair.ratings
    if not limits or limits.bias is None or limits.lower is None or limits.upper is None:
        return []
    quantity, (x, y) = ratings.quantity, mean_over(ratings.values, 2).T
    lines = [(limits.lower, limits.lower_ci), (limits.bias, limits.bias_ci)]
    lines.append((limits.upper, limits.upper_ci))

    def differences(axes: Axes) -> Dots:
        axes.set_xlabel(titled("Mean of the two", quantity))
        joint = " − " if len(pair.x + pair.y) < 38 else "\n− "
        axes.set_ylabel(titled(joint.join(short(name, 40) for name in (pair.x, pair.y)), quantity))
        _limits(axes, lines, quantity)
        return _cloud(axes, (x + y) / 2, x - y, ratings.cases, np.abs(x - y))

    def against(axes: Axes) -> Dots:
        axes.set_xlabel(titled(short(pair.x, 45), quantity))
        axes.set_ylabel(titled(short(pair.y, 45), quantity))
        return _identity(axes, ratings.first[:, 0], ratings.first[:, 1], ratings.cases, quantity)

    subject = f"{quantity.label}: " if quantity.label else ""
    repeats = limits.repeatability_x is not None or limits.repeatability_y is not None
    return [
        Plot(
            "bland-altman",
            f"Bland–Altman plot of {subject}{pair.x} minus {pair.y}, in "
            f"{counted(pair.cases, 'case')}. Lines are the bias and the 95% limits of agreement; "
            "bands are their 95% intervals."
            + (" Points are means of repeats; the limits are for single readings." * repeats),
            differences,
            margins=_LINE_LABELS,
        ),
        Plot(
            "scatter",
            f"Scatter of {subject}{pair.y} against {pair.x}, with the line of perfect agreement.",
            against,
        ),
    ]


def panel_plots(ratings: Ratings) -> list[Plot]:
    """The same two plots for more than two readers: each against the mean of the others."""
    quantity, others = ratings.quantity, mean_of_others(ratings.first)
    rows, columns = np.nonzero(~np.isnan(ratings.first + others))
    own, rest = ratings.first[rows, columns], others[rows, columns]
    cases, gaps = [ratings.cases[row] for row in rows.tolist()], own - rest

    def differences(axes: Axes) -> Dots:
        axes.set_xlabel(titled("Mean of all readers", quantity))
        axes.set_ylabel(titled("Reader − mean of the others", quantity))
        reach = Z * float(gaps.std(ddof=1))
        _limits(axes, [(-reach, None), (0.0, None), (reach, None)], quantity, centre="")
        return _cloud(axes, mean_over(ratings.first, 1)[rows], gaps, cases, np.abs(gaps))

    def against(axes: Axes) -> Dots:
        axes.set_xlabel(titled("Mean of the other readers", quantity))
        axes.set_ylabel(titled("Reader", quantity))
        return _identity(axes, rest, own, cases, quantity)

    return [
        Plot(
            "bland-altman",
            f"Bland–Altman plot of {quantity.label} for {len(ratings.readers)} readers: each first "
            "reading minus the mean of the other readers of its case, with lines at ±1.96 SD.",
            differences,
            margins=_LINE_LABELS,
        ),
        Plot(
            "scatter",
            f"{quantity.label}: each first reading against the mean of the other readers, with "
            "the line of perfect agreement.",
            against,
        ),
    ]


def histogram(values: Floats, quantity: Quantity, what: str) -> Plot:
    def draw(axes: Axes) -> None:
        low, high = float(values.min()), float(values.max())
        bins = MaxNLocator(int(np.clip(len(values) ** 0.5, 5, 30)), steps=[1, 2, 5, 10])
        edges = np.asarray(bins.tick_values(*((low, high) if high > low else (low - 1, low + 1))))
        counts = np.histogram(np.clip(values, edges[0], edges[-1]), edges)[0]
        axes.stairs(counts, edges, fill=True, color=BLUE, alpha=0.75)
        axes.vlines(edges, 0, counts.max(), color="white", linewidth=0.8)
        for cutoff in quantity.cutoffs:
            axes.axvline(cutoff.limit, color=ORANGE, linestyle="--", linewidth=1)
        axes.yaxis.set_major_locator(MaxNLocator(6, integer=True))
        axes.set(xlabel=titled(short(quantity.label, 45), quantity), ylabel="Cases")

    marked = " Dashed lines are thresholds." * bool(quantity.cutoffs)
    caption = f"Distribution of {quantity.label} ({what}) in {counted(len(values), 'case')}."
    return Plot("distribution", caption + marked, draw)


def reader_matrix(result: Agreement) -> Plot:
    readers = list(result.ratings.readers)
    size, is_class = len(readers), bool(result.classes)
    grid = np.full((size, size), np.nan)
    for pair in result.pairs:
        value = pair.classes.kappa.value if pair.classes else pair.icc.icc
        grid[readers.index(pair.y), readers.index(pair.x)] = np.nan if value is None else value

    def draw(axes: Axes) -> None:
        shade(axes, grid[1:, :-1], readers[1:], readers[:-1], darkest=1, room=(3.2, 2.6))

    measure = "Cohen's kappa" if is_class else "ICC"
    caption = f"{result.label}: the {measure} of every two readers; darker is closer."
    return Plot("readers", caption, draw, margins=(1.05, 0.15, 0.15, 0.8))


def shade(
    axes: Axes,
    grid: Floats,
    rows: Sequence[str],
    columns: Sequence[str],
    *,
    darkest: float,
    room: tuple[float, float],
) -> None:
    """A heat map in `room` inches, with its numbers where they fit."""
    x, y = (np.arange(len(names) + 1) - 0.5 for names in (columns, rows))
    shown = np.ma.masked_invalid(grid)
    axes.pcolormesh(x, y, shown, cmap="Blues", vmin=0, vmax=1.15 * darkest, ec="white", lw=0.5)
    width, height = 72 * room[0] / len(columns), 72 * room[1] / len(rows)
    across = [short(name, 14) for name in columns]
    down = [short(name, 14 if room[0] < 4 else 24) for name in rows]
    axes.set_xticks(x[1:] - 0.5, across, rotation=40, ha="right", fontsize=min(8.5, width / 2))
    axes.set_yticks(y[1:] - 0.5, down, fontsize=min(8.5, height * 0.8))
    axes.invert_yaxis()
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0)
    size = min(8.5, width / 3, height * 0.7)
    for row, column in np.argwhere(~np.isnan(grid)).tolist() if size >= 5 else ():
        value = float(grid[row, column])
        style = {"fontsize": size, "color": "white" if value > 0.75 * darkest else INK}
        axes.text(column, row, number(value), style, ha="center", va="center")


def _cloud(axes: Axes, x: Floats, y: Floats, cases: Sequence[str], importance: Floats) -> Dots:
    crowd = len(x) > _VECTOR_POINTS
    size, alpha = (2, 0.3) if crowd else (3.8, 0.55)
    axes.plot(x, y, "o", color=BLUE, ms=size, mew=0, alpha=alpha, rasterized=crowd)
    return Dots(x, y, cases, importance)


def _identity(axes: Axes, x: Floats, y: Floats, cases: Sequence[str], quantity: Quantity) -> Dots:
    ends = [min(x.min(), y.min()), max(x.max(), y.max())]
    axes.plot(ends, ends, color=MUTED, linewidth=0.8)
    for cutoff in quantity.cutoffs:
        for line in (axes.axvline, axes.axhline):
            line(cutoff.limit, color=ORANGE, linestyle="--", linewidth=0.8)
    return _cloud(axes, x, y, cases, np.abs(x - y))


def _limits(
    axes: Axes,
    lines: Sequence[tuple[float, Interval | None]],
    quantity: Quantity,
    centre: str = "Bias",
) -> None:
    axes.axhline(0, color=MUTED, linewidth=0.5)
    names = ("−1.96 SD", centre, "+1.96 SD") if lines[0][0] < lines[2][0] else ("", centre, "")
    for (level, ci), name in zip(lines, names, strict=True):
        if not name:
            continue
        colour = INK if name == centre else ORANGE
        axes.axhline(level, color=colour, linewidth=1, linestyle="-" if name == centre else "--")
        if ci:
            axes.axhspan(*ci, color=colour, alpha=0.1, linewidth=0)
        label = f"{name}\n{number(level, quantity.decimals + 1)}"
        edge = axes.get_yaxis_transform()
        axes.text(1.02, level, label, transform=edge, va="center", color=colour, fontsize=7.5)
