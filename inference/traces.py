"""Between the marks of readers and the slots of networks."""

import numpy as np

from inference.frames import Floats, apply, distances, invert
from inference.layout import SLOTS, Layout, Part, PartKind
from inference.outlines import correspond, deform, pins
from morphometry.agreement.curves import resample
from morphometry.marks import Mark, Marks

Traces = dict[str, Floats]
"""Marks as arrays in a frame with square pixels. A circle is its centre and a point of its rim."""

_COMPASS = np.array([[0, 0], [1, 0], [0, 1], [-1, 0], [0, -1]])
_SHARP_TURN = np.radians(25)


def moved(traces: Traces, matrix: Floats) -> Traces:
    return {key: apply(matrix, trace) for key, trace in traces.items()}


def to_traces(marks: Marks, to_image: Floats) -> Traces:
    """Marks in image pixels as traces in the frame that `to_image` starts from."""
    traces = {key: np.reshape(mark["points"], (-1, 2)).astype(float) for key, mark in marks.items()}
    for key, mark in marks.items():
        if mark["points"] and "radius" in mark:
            traces[key] = traces[key][0] + _COMPASS[:2] * mark["radius"]
    return moved(traces, invert(to_image))


def to_mark(kind: PartKind, trace: Floats, to_image: Floats, size: Floats) -> Mark:
    """A trace in the film frame as a mark that lies inside an image of `size`."""
    points = apply(to_image, trace).clip(0, size).round(2).tolist()
    if kind == "circle" and points:
        radius = float(distances(trace[0], trace[1]) * to_image[0, 0])
        return {"points": points[:1], "radius": round(max(radius, 1), 2)}
    return {"points": points}


def to_slots(layout: Layout, traces: Traces) -> Floats:
    """All slots of traces in the anatomy frame, with NaN for what is unread or not visible."""
    slots = np.full((len(layout), 2), np.nan)
    for part, span in layout.spans():
        if len(traces.get(part.key, ())):
            slots[span] = _slots(part, traces[part.key])
    return slots


def _slots(part: Part, trace: Floats) -> Floats:
    template = np.array(part.template)
    match part.kind:
        case "point":
            return trace
        case "circle":
            return np.asarray(trace[0] + _COMPASS * distances(trace[0], trace[1]))
        case "line":
            backwards = (trace[-1] - trace[0]) @ (template[-1] - template[0]) < 0
            return resample(trace[::-1] if backwards else trace, SLOTS["line"])
        case "outline":
            return correspond(template, trace)[pins(template)]


def from_slots(part: Part, slots: Floats, typical: Floats) -> Floats:
    """The trace that a part's predicted slots stand for, given those of the mean shape."""
    match part.kind:
        case "point":
            return slots
        case "line":
            return _without_stray(slots, typical)
        case "circle":
            centre = slots.mean(axis=0)
            return np.asarray(centre + _COMPASS[:2] * distances(slots[1:], centre).mean())
        case "outline":
            return deform(np.array(part.template), slots)


def _without_stray(slots: Floats, typical: Floats) -> Floats:
    """A line without a slot that has jumped to a neighbouring edge.

    There the line turns much more than the typical one does, and the other way on either side,
    which it does not at a bend or a corner.
    """
    turns = _turns(slots) - _turns(typical)
    worst = abs(turns).argmax()
    if abs(turns[worst]) < _SHARP_TURN:
        return slots
    is_undone = abs(turns[worst - 1 : worst + 2].sum()) < 0.7 * abs(turns[worst])
    return np.delete(slots, worst, axis=0) if is_undone else slots


def _turns(line: Floats) -> Floats:
    steps = np.diff(line @ np.array([1, 1j]))
    return np.pad(np.angle(steps[1:] * steps[:-1].conj()), 1)
