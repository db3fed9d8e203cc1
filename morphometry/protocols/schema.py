"""What a protocol file may hold. `docs/protocols.md` describes each field for its authors."""

import re
from typing import Annotated, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StringConstraints,
    model_validator,
)

MAX_ENTRIES = 300
MAX_VERTICES = 5000

InputKind = Literal["point", "line", "outline", "circle"]


def _key(text: str) -> str:
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]{0,63}", text):
        raise ValueError(
            f"“{text[:70]}” must start with a letter, and hold at most 64 letters, digits and _"
        )
    return text


def _distinct(values: tuple[str, ...]) -> tuple[str, ...]:
    if len(set(values)) < len(values):
        raise ValueError("each may appear only once")
    return values


def _pairs(text: object) -> object:
    """Coordinates are written as in SVG: `x,y x,y`."""
    return [pair.split(",") for pair in text.split()] if isinstance(text, str) else text


Key = Annotated[str, AfterValidator(_key)]
Label = Annotated[str, StringConstraints(max_length=200)]
Prose = Annotated[str, StringConstraints(max_length=2000)]
Expression = Annotated[str, StringConstraints(min_length=1, max_length=1000)]
Number = Annotated[float, Field(ge=-1e9, le=1e9)]
Positive = Annotated[float, Field(gt=0, le=1e9)]
Numbers = Annotated[tuple[Number, ...], Field(min_length=1, max_length=100)]
Names = Annotated[tuple[Label, ...], Field(max_length=100), AfterValidator(_distinct)]
Coordinates = Annotated[
    tuple[tuple[Number, Number], ...], BeforeValidator(_pairs), Field(max_length=MAX_VERTICES)
]


class Part(BaseModel):
    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        allow_inf_nan=False,
        str_strip_whitespace=True,
        defer_build=True,
    )


class Entry(Part):
    """Something with a key. Without a label, the key is spelled out as one."""

    key: Key
    label: Label = ""

    @model_validator(mode="before")
    @classmethod
    def _label_from_key(cls, data: object) -> object:
        if isinstance(data, dict) and not data.get("label"):
            words = str(data.get("key", "")).replace("_", " ")[:200]
            return {**data, "label": words[:1].upper() + words[1:]}
        return data


class Input(Entry):
    """What a reader places."""

    kind: InputKind = "point"
    definition: Prose = ""
    required: bool = True
    derive: Expression | None = None
    """Gives a point that the reader has not placed."""
    mirror: Key | None = None
    """The same structure on the other side; found by itself for keys in `_left` and `_right`."""
    schematic: Coordinates = ()
    """Its place in the schematic: for a circle, the centre and a point on the rim."""


class Question(Entry):
    kind: Literal["choice", "number", "text"] = "choice"
    definition: Prose = ""
    required: bool = False
    choices: Names = ()
    unit: Label = ""
    minimum: Number | None = None
    maximum: Number | None = None

    @model_validator(mode="after")
    def _choices_suit_the_kind(self) -> Self:
        if self.kind == "choice" and len(self.choices) < 2:
            raise ValueError("a choice needs at least two choices")
        if self.kind != "choice" and self.choices:
            raise ValueError(f"a {self.kind} question has no choices")
        return self


class Parameter(Entry):
    """A number, or a list of them, that each study may set for itself."""

    value: Number | Numbers
    unit: Literal["", "mm", "deg"] = ""
    definition: Prose = ""


class Construction(Entry):
    """A named step. Points, lines and circles are drawn on the image."""

    value: Expression
    draw: bool = True
    extend: Annotated[float, Field(ge=0, le=10)] = 0
    """A line is drawn longer by this share of its length at each end."""


class Threshold(Part):
    """A clinical cut-off, in the measurement's unit. It says nothing of a length in pixels."""

    above: Number | None = None
    below: Number | None = None
    label: Label = ""

    @model_validator(mode="after")
    def _has_one_side(self) -> Self:
        if (self.above is None) == (self.below is None):
            raise ValueError("give either above or below")
        return self

    @property
    def limit(self) -> float:
        return self.above or self.below or 0.0

    @property
    def side(self) -> str:
        return "Below" if self.above is None else "Above"

    def is_passed_by(self, value: float) -> bool:
        return value < self.limit if self.above is None else value > self.limit


class Measurement(Entry):
    """A result. Loading fills in `unit` and numeric `classes` from the expression."""

    value: Expression
    definition: Prose = ""
    unit: Label = ""
    """`mm`, `mm²`, `deg`, nothing, or any name for a plain number, such as `%`."""
    decimals: Annotated[int, Field(ge=0, le=6)] = 1
    tolerances: Annotated[tuple[Positive, ...], Field(max_length=10)] = ()
    thresholds: Annotated[tuple[Threshold, ...], Field(max_length=10)] = ()
    classes: Names | Numbers = ()
    """The declared scale, in order: names, or numbers such as saw sizes. Empty for a number."""
    draw: bool = True

    @property
    def kind(self) -> Literal["number", "class"]:
        return "class" if self.classes else "number"

    def unit_for(self, *, calibrated: bool) -> str:
        """Without a scale, lengths are in pixels."""
        pixels = {} if calibrated or self.classes else {"mm": "px", "mm²": "px²"}
        return pixels.get(self.unit, self.unit)

    def decode(self, number: float) -> float | str:
        """The value for a number from an array, which holds a named class as its position."""
        named = self.classes and isinstance(self.classes[0], str)
        return self.classes[int(number)] if named else number

    def format(self, value: float | str, unit: str) -> str:
        """A value as people read it: `26.6°`, `15 mm`, `II`."""
        if isinstance(value, str):
            return value
        digits = f"{value:g}" if self.classes else f"{value:z.{self.decimals}f}"
        return digits.replace("-", "−") + {"deg": "°", "%": "%", "": ""}.get(unit, f" {unit}")


class Check(Part):
    """Something that is true of a plausible reading."""

    key: Key
    expect: Expression
    message: Annotated[Prose, StringConstraints(min_length=1)]
    reveals_value: bool = False
    """Keeps the warning from blind readers. By default, set if it uses a measurement or a limit."""


class Exclusion(Entry):
    """A reason to leave a case out: computed if it has `when`, otherwise for people to choose."""

    when: Expression | None = None


class Document(Part):
    """A protocol file."""

    name: Annotated[Label, StringConstraints(min_length=1)]
    description: Prose = ""
    landmarks: Annotated[tuple[Input, ...], Field(min_length=1, max_length=MAX_ENTRIES)]
    questions: Annotated[tuple[Question, ...], Field(max_length=MAX_ENTRIES)] = ()
    parameters: Annotated[tuple[Parameter, ...], Field(max_length=MAX_ENTRIES)] = ()
    constructions: Annotated[tuple[Construction, ...], Field(max_length=MAX_ENTRIES)] = ()
    measurements: Annotated[tuple[Measurement, ...], Field(max_length=MAX_ENTRIES)] = ()
    checks: Annotated[tuple[Check, ...], Field(max_length=MAX_ENTRIES)] = ()
    exclusions: Annotated[tuple[Exclusion, ...], Field(max_length=MAX_ENTRIES)] = ()
    schematic: Annotated[dict[Key, Coordinates], Field(max_length=MAX_ENTRIES)] = {}
    """Named shapes, each a smooth closed curve through its points."""
