"""A protocol's drawing of the anatomy, with the place of each input."""

import math

import numpy as np
from numpy.typing import NDArray
from typing_extensions import TypedDict

from morphometry.marks import Mark, Marks
from morphometry.protocols.protocol import Protocol
from morphometry.protocols.schema import Coordinates, Input


class Schematic(TypedDict):
    view_box: list[float]
    """x, y, width and height, as in SVG."""
    paths: list[str]
    """SVG path data of the closed shapes, back to front."""
    marks: Marks
    """The inputs that have a place, in the same coordinates."""


def schematic(protocol: Protocol) -> Schematic | None:
    """What a page needs to draw the schematic, if the protocol has one."""
    placed = [entry for entry in protocol.inputs if entry.schematic]
    shapes = [shape for shape in protocol.shapes.values() if shape]
    if not placed:
        return None
    points = np.concatenate([*shapes, *(entry.schematic for entry in placed)])
    margin = 0.04 * np.ptp(points, axis=0).max() or 1
    box = [*(points.min(axis=0) - margin), *(np.ptp(points, axis=0) + 2 * margin)]
    return Schematic(
        view_box=np.round(box, 2).tolist(),
        paths=[_path_data(shape) for shape in shapes],
        marks={entry.key: _place(entry) for entry in placed},
    )


def bezier_segments(shape: Coordinates | NDArray[np.float64]) -> NDArray[np.float64]:
    """A smooth closed curve through the points, as four control points a segment.

    Handles are a third of their own segment long, so that uneven spacing makes no loops. A point
    given twice is a corner.
    """
    start = np.asarray(shape, float)
    end = np.roll(start, -1, axis=0)
    lengths = np.linalg.norm(end - start, axis=1, keepdims=True)
    directions = (end - start) / np.maximum(lengths, 1e-9)
    tangents = directions * np.roll(lengths, 1, axis=0) + np.roll(directions, 1, axis=0) * lengths
    tangents /= np.maximum(np.linalg.norm(tangents, axis=1, keepdims=True), 1e-9)
    handles = (start + tangents * lengths / 3, end - np.roll(tangents, -1, axis=0) * lengths / 3)
    return np.stack([start, *handles, end], axis=1)


def _path_data(shape: Coordinates) -> str:
    curves = (
        " ".join(f"{v:g}" for v in segment[1:].round(1).flat) for segment in bezier_segments(shape)
    )
    return f"M{shape[0][0]:g} {shape[0][1]:g}C{' '.join(curves)}Z"


def _place(entry: Input) -> Mark:
    points = [list(point) for point in entry.schematic]
    if entry.kind == "circle":
        return Mark(points=points[:1], radius=math.dist(points[0], points[-1]))
    return Mark(points=points[:1] if entry.kind == "point" else points)
