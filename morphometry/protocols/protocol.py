"""A protocol, checked and ready to evaluate."""

from dataclasses import dataclass, field
from functools import cached_property

from morphometry.protocols.program import Program
from morphometry.protocols.schema import (
    Check,
    Construction,
    Coordinates,
    Exclusion,
    Input,
    Measurement,
    Parameter,
    Question,
)


@dataclass(frozen=True, eq=False)
class Protocol:
    """Made by `load_protocol`. Every tuple is in the file's order."""

    name: str
    description: str
    inputs: tuple[Input, ...]
    questions: tuple[Question, ...]
    parameters: tuple[Parameter, ...]
    constructions: tuple[Construction, ...]
    measurements: tuple[Measurement, ...]
    checks: tuple[Check, ...]
    exclusions: tuple[Exclusion, ...]
    shapes: dict[str, Coordinates] = field(repr=False)
    """The schematic's shapes, by name."""
    source: str = field(repr=False)
    program: Program = field(repr=False)

    @cached_property
    def inputs_by_key(self) -> dict[str, Input]:
        return {entry.key: entry for entry in self.inputs}

    @cached_property
    def measurements_by_key(self) -> dict[str, Measurement]:
        return {entry.key: entry for entry in self.measurements}

    @cached_property
    def mirror_keys(self) -> dict[str, str]:
        """What each input becomes when the image is mirrored: its counterpart, or itself."""
        return {entry.key: entry.mirror or entry.key for entry in self.inputs}

    def inputs_of(self, key: str) -> tuple[str, ...]:
        """The inputs that a measurement, a construction or a derived point depends on."""
        used = set(self.program.needed_for([self.program.named[key]]))
        return tuple(
            i.key for i in self.inputs if i.key != key and self.program.named[i.key] in used
        )
