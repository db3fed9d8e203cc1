"""How a protocol's inputs become the numbered points and the masks that networks predict.

Every input takes some *slots*, which are points: one for a point, seven along a line, a circle's
centre and four on its rim, and 24 around an outline, which also has a mask.
"""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

PartKind = Literal["point", "line", "circle", "outline"]

SLOTS = {"point": 1, "line": 7, "circle": 5, "outline": 24}
_OTHER_SIDE = {"left": "right", "right": "left", "l": "r", "r": "l", "lt": "rt", "rt": "lt"}
RIM_POINTS = 192
"""The points of an outline's template."""
MOST_SLOTS = 1000
# The unit is about a film's size, so only a damaged file comes near these bounds.
_Coordinate = Annotated[float, Field(gt=-1000, lt=1000)]


class Part(BaseModel):
    """An input that the model has seen."""

    model_config = ConfigDict(frozen=True)

    key: str
    kind: PartKind
    template: tuple[tuple[_Coordinate, _Coordinate], ...] = ()
    """A typical line or outline in the anatomy frame, by which every film's slots are numbered."""
    partner: str | None = None
    """The same input on the other side of the body."""
    may_be_hidden: bool = False
    """Whether any training film had it as `not visible`."""

    @model_validator(mode="after")
    def _has_its_template(self) -> Self:
        if len(self.template) != {"line": 2, "outline": RIM_POINTS}.get(self.kind, 0):
            raise ValueError("the template does not suit the kind")
        return self


class Layout(BaseModel):
    """The parts that a model predicts, in the order of its outputs."""

    model_config = ConfigDict(frozen=True)

    parts: tuple[Part, ...] = Field(min_length=1)

    @model_validator(mode="after")
    def _is_within_limits(self) -> Self:
        if len(self) > MOST_SLOTS:
            raise ValueError("there are too many slots")
        return self

    def __len__(self) -> int:
        return sum(SLOTS[part.kind] for part in self.parts)

    def spans(self) -> Iterator[tuple[Part, slice]]:
        """Each part with the place of its slots."""
        start = 0
        for part in self.parts:
            yield part, slice(start, start := start + SLOTS[part.kind])

    @cached_property
    def outlines(self) -> list[Part]:
        return [part for part in self.parts if part.kind == "outline"]


def side_partners(keys: Iterable[str]) -> dict[str, str]:
    """Pair keys such as `hip_left` and `hip_right`, or `L_hip` and `R_hip`, in both directions."""
    words = {key: tuple(re.findall(r"[lr]\d+|[a-z]+|\d+", _split_capitals(key))) for key in keys}
    by_words = {value: key for key, value in words.items()}
    return {
        key: by_words[other]
        for key, value in words.items()
        if (other := _on_other_side(value)) != value and other in by_words
    }


def _on_other_side(words: tuple[str, ...]) -> tuple[str, ...]:
    """`L4` is a vertebra in a key that names its side, and otherwise may be the left fourth rib."""
    if _OTHER_SIDE.keys() & words:
        return tuple(_OTHER_SIDE.get(word, word) for word in words)
    return tuple(re.sub(r"^[lr](?=\d)", lambda side: _OTHER_SIDE[side[0]], word) for word in words)


def _split_capitals(key: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])", "_", key).lower()
