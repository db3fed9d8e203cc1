"""What a reader or a model puts on an image.

Coordinates are floats in pixels of the stored image: x to the right, y down, with the origin at
the outer corner of the first pixel. Marks are plain JSON, so that a million of them load quickly.
"""

from typing import Literal, NamedTuple, NotRequired

from typing_extensions import TypedDict

Origin = Literal["placed", "accepted", "corrected"]


class Mark(TypedDict):
    """One of a protocol's inputs.

    `points` holds one `[x, y]` for a point or a circle's centre, the vertices of a line or an
    outline in order, and nothing where the reader said `not visible`.
    """

    points: list[list[float]]
    radius: NotRequired[float]
    """A circle's radius, in pixels along x."""
    origin: NotRequired[Origin]
    """How a reader's mark relates to the suggestion that they were shown; `placed` if absent."""
    uncertainty: NotRequired[float]
    """A model's expected error, in pixels."""


Marks = dict[str, Mark]
"""Marks by input key. An absent key was not read."""

Answers = dict[str, str | float]
"""Answers to a protocol's questions, by key."""


class Spacing(NamedTuple):
    """The size of a pixel in millimetres."""

    x: float
    y: float
