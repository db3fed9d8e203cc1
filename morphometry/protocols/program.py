"""A protocol's expressions after compiling: a list of steps, each using only earlier ones."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal

from morphometry.protocols.functions import Function

Kind = Literal[
    "point", "line", "ray", "circle", "path", "outline", "number", "list", "truth", "text"
]
AXES: dict[Kind, int] = {
    "point": 1,
    "circle": 1,
    "line": 2,
    "ray": 2,
    "path": 2,
    "outline": 2,
    "list": 1,
}
"""How many of an array's last axes belong to one value."""

Dimension = tuple[int, int]
"""The powers of length and of angle in a number's unit."""

DIMENSIONS: dict[str, Dimension] = {
    "ratio": (0, 0),
    "length": (1, 0),
    "area": (2, 0),
    "angle": (0, 1),
}
UNITS: dict[Dimension, str] = {(0, 0): "", (1, 0): "mm", (2, 0): "mm²", (0, 1): "deg"}


@dataclass(frozen=True)
class Type:
    kind: Kind
    dimension: Dimension = (0, 0)
    values: tuple[float, ...] | tuple[str, ...] = ()
    """The values that it can take, where they are few."""

    def __str__(self) -> str:
        if self.kind == "number":
            names = {(0, 0): "plain number", (1, 0): "length", (2, 0): "area", (0, 1): "angle"}
            return names.get(self.dimension, "number of mixed units")
        return {"ray": "line", "path": "drawn line", "truth": "comparison"}.get(
            self.kind, self.kind
        )


@dataclass(frozen=True)
class Step:
    """One operation. Equal steps are computed once.

    | operation | `subject` | `arguments` |
    | --- | --- | --- |
    | `input`, `answer` | its key | for a derived point, the step that derives it |
    | `constant` | the value | |
    | `call` | the function | its arguments |
    | `choose` | | the condition, then both branches |
    | `either`, `both` | | two conditions |
    """

    operation: Literal["input", "answer", "constant", "call", "choose", "either", "both"]
    type: Type
    subject: Function | str | float | tuple[float, ...] | None = None
    arguments: tuple[int, ...] = ()
    note: str = field(default="", compare=False)
    """Why the value is undefined, when this step is the cause."""


@dataclass(frozen=True)
class Figure:
    """Something to draw on the image."""

    key: str
    label: str
    step: int
    extend: float = 0
    reveals_value: bool = False
    """It is built on a measurement, which could be read off it against the scale bar."""


@dataclass
class Program:
    steps: list[Step] = field(default_factory=list)
    named: dict[str, int] = field(default_factory=dict)
    """The step of each input, question, parameter, construction and measurement."""
    checks: dict[str, int] = field(default_factory=dict)
    exclusions: dict[str, int] = field(default_factory=dict)
    figures: list[Figure] = field(default_factory=list)
    words: dict[str, int] = field(default_factory=dict)
    """Arrays hold each text as its number here."""

    def needed_for(self, targets: Iterable[int], *, deriving: bool = True) -> list[int]:
        """The targets and all the steps that they use, in the order to run them.

        Without `deriving`, derived points are taken as placed, so their outlines are not needed.
        """
        needed = set(targets)
        for index in range(max(needed, default=0), 0, -1):
            if index in needed and (deriving or self.steps[index].operation != "input"):
                needed.update(self.steps[index].arguments)
        return sorted(needed)

    def built_on(self, sources: Iterable[int]) -> set[int]:
        """The sources and all the steps that use them."""
        found = set(sources)
        for index, step in enumerate(self.steps):
            if not found.isdisjoint(step.arguments):
                found.add(index)
        return found
