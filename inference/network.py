"""What every kind of model can do."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

from torch import nn

from inference.alignment import TrainingSet
from inference.films import Film
from inference.frames import Floats
from inference.layout import Layout, PartKind
from inference.training import Run


@dataclass(frozen=True)
class Guess:
    """One input's trace in the film frame, empty if not visible, and its expected error there."""

    trace: Floats
    doubt: float


@dataclass(frozen=True)
class Suggestion:
    guesses: dict[str, Guess]
    novelty: float
    embedding: list[float]


class Network(nn.Module, ABC):
    """All that it learns is in its `state_dict`, whose shapes follow from the layout alone."""

    learns: tuple[PartKind, ...]

    def __init__(self, layout: Layout) -> None:
        super().__init__()
        self.layout = layout

    @abstractmethod
    def fit(self, films: TrainingSet, run: Run) -> None: ...

    @abstractmethod
    def suggest(self, film: Film) -> Suggestion: ...
