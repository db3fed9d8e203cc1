"""How far suggestions are from the truth, and how well a model foresaw that. No torch here."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from inference.frames import Floats
from morphometry.marks import Mark, Marks, Spacing

# An input's own factor and the common one count equally when it has been held out this often.
_COMMON_WEIGHT = 10
# One film with the wrong anatomy must not make every other film look doubtful.
_LARGEST_RATIO = 8


class MarkError(NamedTuple):
    """Between points, their distance; between circles, that of the centres plus that of the radii;
    between lines or outlines, the mean distance of each from the other."""

    px: float
    mm: float | None
    dice: float | None


def compare(
    predicted: Marks, truth: Marks, spacing: Spacing | None = None, outlines: Iterable[str] = ()
) -> dict[str, MarkError]:
    """The error of every mark that is visible in both. `outlines` names those that are closed."""
    closed = set(outlines)
    return {
        key: _error(mark, truth[key], spacing, closed=key in closed)
        for key, mark in predicted.items()
        if mark["points"] and key in truth and truth[key]["points"]
    }


def _error(predicted: Mark, true: Mark, spacing: Spacing | None, *, closed: bool) -> MarkError:
    # The web process imports this module, and must not load SciPy.
    from morphometry.agreement.outlines import boundary_distances, overlap

    first, second = np.array(predicted["points"], float), np.array(true["points"], float)

    def distance(scale: Floats) -> float:
        if len(second) > 1:
            return float(np.mean(boundary_distances(first * scale, second * scale, closed=closed)))
        radii = abs(predicted.get("radius", 0) - true.get("radius", 0)) * scale[0]
        return float(np.linalg.norm((first - second) * scale) + radii)

    return MarkError(
        px=distance(np.ones(2)),
        mm=distance(np.array(spacing)) if spacing else None,
        dice=overlap(first, second, tolerance=1).dice if closed else None,
    )


def calibration_factors(
    pairs: Iterable[tuple[Marks, Marks]], keys: Iterable[str], outlines: Iterable[str]
) -> dict[str, float]:
    """By key, what to multiply `uncertainty` by so that it is the mean error of these pairs."""
    ratios = defaultdict(list)
    closed = set(outlines)
    for predicted, truth in pairs:
        for key, error in compare(predicted, truth, outlines=closed).items():
            if expected := predicted[key].get("uncertainty"):
                ratios[key].append(np.clip(error.px / expected, 0.01, _LARGEST_RATIO))
    common = np.mean([ratio for some in ratios.values() for ratio in some] or [1])
    return {
        key: float(
            (sum(ratios[key]) + _COMMON_WEIGHT * common) / (len(ratios[key]) + _COMMON_WEIGHT)
        )
        for key in keys
    }
