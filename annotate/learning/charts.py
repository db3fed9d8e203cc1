"""What the models page draws, as numbers for its SVG templates."""

from collections.abc import Iterable
from math import log
from typing import NamedTuple

from annotate.learning.cards import Score
from annotate.learning.models import ModelVersion, Trial
from morphometry.protocols import Protocol

WIDTH, HEIGHT = 400, 120
LABEL_WIDTH = 55


class Dot(NamedTuple):
    x: float
    y: float
    films: int
    error: float
    labelled: bool


class Curve(NamedTuple):
    dots: list[Dot]
    unit: str


class Bar(NamedTuple):
    label: str
    error: float
    share: float


class Miss(NamedTuple):
    """A trial as a picture."""

    trial: Trial
    view_box: str
    links: str
    """Path data from each true point to the suggested one."""


def headline(version: ModelVersion) -> tuple[Trial.Role, Score] | None:
    """A version's most independent score, if it has any."""
    scores = version.card.get("scores", {})
    return next(((role, scores[role]) for role in reversed(Trial.Role) if role in scores), None)


def learning_curve(versions: Iterable[ModelVersion]) -> Curve | None:
    """Held-out error against films, on a logarithmic axis. `versions` come oldest first."""
    scored = [(v.card["films"], found[1]) for v in versions if (found := headline(v))]
    unit = scored[-1][1]["unit"] if scored else ""
    errors = {films: score["mean"] for films, score in scored if score["unit"] == unit}
    if len(errors) < 2:
        return None
    first, span, top = min(errors), log(max(errors) / min(errors)), max(errors.values()) or 1
    dots: list[Dot] = []
    # From the right, so that of dots too close for a label each, the latest keeps its own.
    for films, error in sorted(errors.items(), reverse=True):
        x = WIDTH * log(films / first) / span
        labelled = all(dot.x - x >= LABEL_WIDTH for dot in dots if dot.labelled)
        dots.append(Dot(x, HEIGHT * (1 - error / top), films, error, labelled))
    return Curve(dots, unit)


def error_bars(score: Score, protocol: Protocol) -> list[Bar]:
    errors = score["by_input"]
    top = max(errors.values(), default=0) or 1
    bars = (
        Bar(i.label, errors[i.key], errors[i.key] / top) for i in protocol.inputs if i.key in errors
    )
    return sorted(bars, key=lambda bar: -bar.error)


def miss(trial: Trial) -> Miss:
    """The part of the film that holds the marks."""
    marks = (*trial.reference.values(), *trial.marks.values())
    xs, ys = zip(*(point for mark in marks for point in mark["points"]), strict=True)
    width, height = max(xs) - min(xs), max(ys) - min(ys)
    margin = max(0.08 * max(width, height), 0.04 * max(trial.case.width, trial.case.height))
    box = (min(xs) - margin, min(ys) - margin, width + 2 * margin, height + 2 * margin)
    pairs = (
        trial.reference[key]["points"] + trial.marks[key]["points"]
        for key in sorted(trial.reference.keys() & trial.marks.keys())
    )
    links = (f"M{_numbers([*pair[0], *pair[1]])}" for pair in pairs if len(pair) == 2)
    return Miss(trial, _numbers(box), "".join(links))


def _numbers(values: Iterable[float]) -> str:
    return " ".join(f"{value:.1f}" for value in values)
