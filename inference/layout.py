"""How a protocol's inputs become the numbered points and the masks that networks predict.

Every input takes some *slots*, which are points: one for a point, seven along a line, a circle's
centre and four on its rim, and the middle and both ends of an outline, which also has a mask.
"""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, FiniteFloat

from inference.frames import Floats, apply, distances, invert
from morphometry.agreement.curves import resample
from morphometry.marks import Mark, Marks

PartKind = Literal["point", "line", "circle", "outline"]

Traces = dict[str, Floats]
"""Marks as arrays in a frame with square pixels. A circle is its centre and a point of its rim."""

_SLOTS = {"point": 1, "line": 7, "circle": 5, "outline": 3}
_COMPASS = np.array([[0, 0], [1, 0], [0, 1], [-1, 0], [0, -1]])
_OTHER_SIDE = {"left": "right", "right": "left", "l": "r", "r": "l", "lt": "rt", "rt": "lt"}
MOST_PARTS = 200


class Part(BaseModel):
    """An input that the model has seen."""

    model_config = ConfigDict(frozen=True)

    key: str
    kind: PartKind
    axis: tuple[FiniteFloat, FiniteFloat] = (0, 1)
    """The way in which a line runs, or an outline is longest, in the anatomy frame."""
    partner: str | None = None
    """The same input on the other side of the body."""
    may_be_hidden: bool = False
    """Whether any training film had it as `not visible`."""

    def slots(self, trace: Floats) -> Floats:
        """The slots of a trace in the anatomy frame."""
        match self.kind:
            case "point":
                return trace
            case "circle":
                return np.asarray(trace[0] + _COMPASS * distances(trace[0], trace[1]))
            case "line":
                backwards = (trace[-1] - trace[0]) @ self.axis < 0
                return resample(trace[::-1] if backwards else trace, _SLOTS["line"])
            case "outline":
                rim = resample(trace, 200, closed=True)
                rim = rim[np.argsort(rim @ self.axis)]
                return np.stack([rim[:10].mean(0), rim.mean(0), rim[-10:].mean(0)])

    def trace(self, slots: Floats) -> Floats:
        """The point, line or circle that predicted slots stand for."""
        if self.kind != "circle":
            return slots
        centre = slots.mean(axis=0)
        return np.asarray(centre + _COMPASS[:2] * distances(slots[1:], centre).mean())


class Layout(BaseModel):
    """The parts that a model predicts, in the order of its outputs."""

    model_config = ConfigDict(frozen=True)

    parts: tuple[Part, ...] = Field(min_length=1, max_length=MOST_PARTS)

    def __len__(self) -> int:
        return sum(_SLOTS[part.kind] for part in self.parts)

    def spans(self) -> Iterator[tuple[Part, slice]]:
        """Each part with the place of its slots."""
        start = 0
        for part in self.parts:
            yield part, slice(start, start := start + _SLOTS[part.kind])

    @cached_property
    def outlines(self) -> list[Part]:
        return [part for part in self.parts if part.kind == "outline"]

    @cached_property
    def point_slots(self) -> list[int]:
        """The slots that end up in marks. Those of outlines only help to find the pose."""
        spans = (span for part, span in self.spans() if part.kind != "outline")
        return [slot for span in spans for slot in range(span.start, span.stop)]

    def slots(self, traces: Traces) -> Floats:
        """All slots of traces in the anatomy frame, with NaN for what is unread or not visible."""
        slots = np.full((len(self), 2), np.nan)
        for part, span in self.spans():
            if len(traces.get(part.key, ())):
                slots[span] = part.slots(traces[part.key])
        return slots


def side_partners(keys: Iterable[str]) -> dict[str, str]:
    """Pair keys such as `hip_left` and `hip_right`, or `L_hip` and `R_hip`, in both directions."""
    words = {key: tuple(re.findall(r"[a-z]+|\d+", _split_capitals(key))) for key in keys}
    by_words = {value: key for key, value in words.items()}
    return {
        key: by_words[other]
        for key, value in words.items()
        if (other := tuple(_OTHER_SIDE.get(word, word) for word in value)) != value
        and other in by_words
    }


def _split_capitals(key: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])", "_", key).lower()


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
