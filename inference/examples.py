"""What goes into a model and what comes out. Nothing here imports torch."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal, Protocol, get_args

from numpy.typing import NDArray

from morphometry.marks import Marks, Spacing

Kind = Literal["quick", "unet", "deeplab"]
KINDS: tuple[Kind, ...] = get_args(Kind)

Pixels = NDArray[Any]
"""Rows by columns of grey levels, of any numeric type and range, with bone bright."""


@dataclass(frozen=True)
class Example:
    """A labelled film. `key` names it in the feature cache; `load` is called when it is needed."""

    key: str
    load: Callable[[], Pixels]
    marks: Marks
    spacing: Spacing | None = None


@dataclass(frozen=True)
class Prediction:
    """A model's suggestion for one film."""

    marks: Marks
    """Each with its `uncertainty`. An input that the model has no answer for is absent."""
    novelty: float
    """How unlike the training films the film is: about 0 for a typical one, over 1 to flag it."""
    embedding: list[float]
    """A unit vector that is close for similar films. It compares only within one model."""


class FeatureCache(Protocol):
    """One replaceable blob per example, derived from its pixels: erase it with the case."""

    def get(self, key: str) -> bytes | None: ...

    def put(self, key: str, blob: bytes) -> None: ...
