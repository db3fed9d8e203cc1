"""One reference for a case from several readers' marks."""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

import numpy as np

from morphometry.agreement.curves import distance_to_path, mean_line, median_line
from morphometry.agreement.median import Floats, geometric_median
from morphometry.marks import Mark, Marks, Spacing

Method = Literal["single", "midpoint", "geometric median", "majority vote", "adjudicated"]


class ConsensusMark(Mark):
    """A mark that says how it was reached. It can be used wherever a `Mark` can."""

    method: Method
    readers: list[str]
    """Whose marks it is made of."""
    spread: float | None
    """The readers' mean distance from it: in mm, or in pixels where the case has no spacing.
    None for one reader, and for `not visible`."""


ConsensusMarks = dict[str, ConsensusMark]


class CaseReadings(NamedTuple):
    """One case's readings in one mode: blind and assisted ones are never mixed."""

    by_reader: Mapping[str, Sequence[Marks]]
    """Each reader's readings, one per round."""
    spacing: Spacing | None = None


class _Centre(NamedTuple):
    """A consensus point that still waits for its position."""

    mark: ConsensusMark
    positions: list[list[float]]
    scale: Spacing


def consensus_of(case: CaseReadings, kinds: Mapping[str, str]) -> ConsensusMarks:
    """The consensus of one case. `kinds` gives each input's kind: point, line, outline or circle.

    A reader's repeats are averaged first. Two readers give their midpoint and more their geometric
    median, in millimetres where the spacing is known; outlines are put to a vote. An input is
    `not visible` if more than half of those who read it say so, and absent if nobody read it.
    """
    return consensus_of_many([case], kinds)[0]


def consensus_of_many(
    cases: Sequence[CaseReadings], kinds: Mapping[str, str]
) -> list[ConsensusMarks]:
    """`consensus_of` for each case, with all their medians found together, which is far quicker."""
    results: list[ConsensusMarks] = []
    centres: list[_Centre] = []
    for case in cases:
        scale = case.spacing or Spacing(1.0, 1.0)
        result: ConsensusMarks = {}
        for key, kind in kinds.items():
            views = {
                reader: _average_repeats(repeats, kind, scale)
                for reader, readings in case.by_reader.items()
                if (repeats := [marks[key] for marks in readings if key in marks])
            }
            if views:
                result[key] = _combine(views, kind, scale, centres)
        results.append(result)
    _place(centres)
    return results


def adjudicated(
    marks: Marks, *, adjudicator: str, over: Mapping[str, ConsensusMark]
) -> ConsensusMarks:
    """The readers' consensus `over`, with each input that the adjudicator read replaced."""
    result = dict(over)
    for key, mark in marks.items():
        result[key] = _credited(mark, "adjudicated", [adjudicator])
        result[key]["spread"] = over[key]["spread"] if key in over else None
    return result


def plain_marks(consensus: Mapping[str, Mark]) -> Marks:
    """Only the geometry of a consensus."""
    return {key: _geometry(mark) for key, mark in consensus.items()}


def _geometry(mark: Mark) -> Mark:
    if mark["points"] and "radius" in mark:
        return {"points": mark["points"], "radius": mark["radius"]}
    return {"points": mark["points"]}


def _credited(mark: Mark, method: Method, readers: list[str]) -> ConsensusMark:
    return {**_geometry(mark), "method": method, "readers": readers, "spread": None}


def _average_repeats(repeats: list[Mark], kind: str, scale: Spacing) -> Mark:
    if len(repeats) == 1:
        return repeats[0]
    seen = [mark for mark in repeats if mark["points"]]
    if 2 * len(seen) < len(repeats):
        return {"points": []}
    if len(seen) == 1:
        return seen[0]
    shapes = [np.array(mark["points"]) * scale for mark in seen]
    if kind == "outline":
        shape = _vote(shapes)
    else:
        shape = mean_line(shapes) if kind == "line" else np.mean(shapes, axis=0)
    average: Mark = {"points": (shape / scale).tolist()}
    if kind == "circle":
        average["radius"] = float(np.mean([mark["radius"] for mark in seen]))
    return average


def _combine(
    views: dict[str, Mark], kind: str, scale: Spacing, centres: list[_Centre]
) -> ConsensusMark:
    seen = {reader: mark for reader, mark in views.items() if mark["points"]}
    if 2 * len(seen) < len(views):
        hidden = [reader for reader in views if reader not in seen]
        return _credited({"points": []}, "majority vote" if len(views) > 1 else "single", hidden)
    marks = list(seen.values())
    if len(marks) == 1:
        return _credited(marks[0], "single", list(seen))

    result = _credited(marks[0], "midpoint" if len(marks) == 2 else "geometric median", list(seen))
    if kind in ("point", "circle"):
        centres.append(_Centre(result, [mark["points"][0] for mark in marks], scale))
        if kind == "circle":
            result["radius"] = float(np.median([mark["radius"] for mark in marks]))
        return result

    shapes = [np.array(mark["points"]) * scale for mark in marks]
    closed = kind == "outline"
    shape = _vote(shapes) if closed else median_line(shapes)
    if closed:
        result["method"] = "majority vote"
    result["points"] = (shape / scale).tolist()
    result["spread"] = float(
        np.mean([distance_to_path(shape, own, closed=closed).mean() for own in shapes])
    )
    return result


def _vote(outlines: list[Floats]) -> Floats:
    # Imported here because it loads SciPy and scikit-image, which points and lines do without.
    from morphometry.agreement.outlines import majority_outline

    return majority_outline(outlines)


def _place(centres: list[_Centre]) -> None:
    if not centres:
        return
    most = max(len(centre.positions) for centre in centres)
    absent = [[np.nan, np.nan]]
    scales = np.array([centre.scale for centre in centres])
    padded = [c.positions + absent * (most - len(c.positions)) for c in centres]
    positions = np.array(padded, dtype=np.float64) * scales[:, None]
    medians = geometric_median(positions)
    spreads = np.nanmean(np.linalg.norm(positions - medians[:, None], axis=-1), axis=1)
    points = (medians / scales).round(6).tolist()
    for centre, point, spread in zip(centres, points, spreads.round(6).tolist(), strict=True):
        centre.mark["points"] = [point]
        centre.mark["spread"] = spread
