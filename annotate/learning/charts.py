"""What the models page draws, as numbers for its SVG templates."""

from collections.abc import Iterable
from math import log
from typing import NamedTuple

from annotate.learning.cards import Score
from annotate.learning.models import ModelVersion, Trial
from morphometry.protocols import Protocol

WIDTH, HEIGHT = 400, 170


class Dot(NamedTuple):
    x: float
    y: float
    films: int
    error: float


class Curve(NamedTuple):
    dots: list[Dot]
    unit: str


class Bar(NamedTuple):
    label: str
    error: float
    share: float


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
    dots = [
        Dot(WIDTH * log(films / first) / span, HEIGHT * (1 - error / top), films, error)
        for films, error in sorted(errors.items())
    ]
    return Curve(dots, unit)


def error_bars(score: Score, protocol: Protocol) -> list[Bar]:
    errors = score["by_input"]
    top = max(errors.values(), default=0) or 1
    bars = (
        Bar(i.label, errors[i.key], errors[i.key] / top) for i in protocol.inputs if i.key in errors
    )
    return sorted(bars, key=lambda bar: -bar.error)
