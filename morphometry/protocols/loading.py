"""From a file's text to a `Protocol`, or to an error that names the line and the cause."""

import ast
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import lru_cache
from graphlib import CycleError, TopologicalSorter

from pydantic import ValidationError

from morphometry.errors import InputError
from morphometry.protocols.expressions import Compiler, ExpressionError, names_in, parse
from morphometry.protocols.figures import list_figures
from morphometry.protocols.program import UNITS, Kind, Step, Type
from morphometry.protocols.protocol import Protocol
from morphometry.protocols.schema import (
    Check,
    Construction,
    Entry,
    Input,
    InputKind,
    Measurement,
    Parameter,
    Question,
)
from morphometry.protocols.source import (
    Location,
    ProtocolError,
    no_break_space_in,
    read_source,
    suggest,
)

ParameterValues = Mapping[str, float | Sequence[float]]

_KINDS: dict[InputKind, Kind] = {
    "point": "point",
    "line": "path",
    "outline": "outline",
    "circle": "circle",
}
_DIMENSIONS = {unit: dimension for dimension, unit in UNITS.items()}
_NAMED = ("landmarks", "questions", "parameters", "constructions", "measurements")


def load_protocol(text: str, parameters: ParameterValues | None = None) -> Protocol:
    """The protocol in a YAML text, with a study's own values for its parameters.

    Results are cached, so this is cheap to call on every request. Raises `InputError`.
    """
    overrides = ((k, tuple(v) if isinstance(v, list) else v) for k, v in (parameters or {}).items())
    return _load(text, tuple(overrides))


@lru_cache(maxsize=64)
def _load(text: str, overrides: tuple[tuple[str, float | Sequence[float]], ...]) -> Protocol:
    try:
        return _Loader(text, dict(overrides)).load()
    except ProtocolError as error:
        raise no_break_space_in(text) or error from None


class _Loader:
    def __init__(self, text: str, overrides: ParameterValues) -> None:
        self.text = text
        self.source = read_source(text)
        self.document = self.source.document()
        self.parameters = _override(self.document.parameters, overrides)
        self.compiler = Compiler()
        self.program = self.compiler.program
        self.places = self._locate(*_NAMED)

    def load(self) -> Protocol:
        document = self.document
        self._define_all()
        measurements = tuple(map(self._finish_measurement, document.measurements))
        self._locate("checks")
        self._locate("exclusions")
        checks = tuple(self._finish_check(*numbered) for numbered in enumerate(document.checks))
        for index, exclusion in enumerate(document.exclusions):
            if exclusion.when:
                step = self._condition(exclusion.when, ("exclusions", index, "when"))
                self.program.exclusions[exclusion.key] = step
        with self._at(("measurements",)):
            self.program.figures = list_figures(document, self.compiler)
        return Protocol(
            name=document.name,
            description=document.description,
            inputs=self._pair_sides(),
            questions=document.questions,
            parameters=self.parameters,
            constructions=document.constructions,
            measurements=measurements,
            checks=checks,
            exclusions=document.exclusions,
            shapes=document.schematic,
            source=self.text,
            program=self.program,
        )

    @contextmanager
    def _at(self, location: Location) -> Iterator[None]:
        try:
            yield
        except ExpressionError as error:
            raise self.source.error(location, str(error)) from None

    def _locate(self, *sections: str) -> dict[str, Location]:
        """Where each key is. Keys differ by more than case, as tables are read without it."""
        places: dict[str, Location] = {}
        seen = set()
        for section in sections:
            for index, entry in enumerate(getattr(self.document, section)):
                if entry.key.lower() in seen:
                    cause = f"the key “{entry.key}” is used twice."
                    raise self.source.error((section, index, "key"), cause)
                seen.add(entry.key.lower())
                places[entry.key] = (section, index)
        return places

    def _parse(self, text: str) -> ast.expr:
        tree = parse(text)
        if name := min(names_in(tree) - self.places.keys(), default=""):
            raise ExpressionError(f"unknown name “{name}”.{suggest(name, list(self.places))}")
        return tree

    def _define_all(self) -> None:
        document = self.document
        computed: tuple[Construction | Measurement, ...] = (
            *document.constructions,
            *document.measurements,
        )
        texts = {entry.key: ("value", entry.value) for entry in computed}
        texts |= {
            entry.key: ("derive", entry.derive) for entry in document.landmarks if entry.derive
        }
        places = self.places | {
            key: (*self.places[key], field) for key, (field, _) in texts.items()
        }
        trees = {}
        for key, (_, text) in texts.items():
            with self._at(places[key]):
                trees[key] = self._parse(text)
        uses = {key: sorted(names_in(trees[key])) if key in trees else [] for key in places}
        try:
            order = list(TopologicalSorter(uses).static_order())
        except CycleError as error:
            cycle = error.args[1][::-1]
            cause = f"“{cycle[0]}” depends on itself, in a cycle: {' → '.join(cycle)}."
            raise self.source.error(places[cycle[0]], cause) from None
        entries = {
            e.key: e
            for e in (*document.landmarks, *document.questions, *self.parameters, *computed)
        }
        for key in order:
            with self._at(places[key]):
                step = self._define(entries[key], trees.get(key))
            if step is not None:
                self.compiler.name(key, entries[key].label, step)

    def _define(self, entry: Entry, tree: ast.expr | None) -> int | None:
        compiler = self.compiler
        value: tuple[int, ...] = (compiler.compile(tree),) if tree else ()
        match entry:
            case Input():
                if value and (entry.kind, compiler.type_of(value[0]).kind) != ("point", "point"):
                    raise ExpressionError(
                        "only a point can be derived, by an expression that gives a point."
                    )
                note = f"{entry.label} was not placed"
                return compiler.add(Step("input", Type(_KINDS[entry.kind]), entry.key, value, note))
            case Question(kind="text"):
                return None
            case Question():
                compiler.learn(*entry.choices)
                number = Type("number", _DIMENSIONS.get(entry.unit, (0, 0)))
                gives = Type("text", values=entry.choices) if entry.choices else number
                note = f"“{entry.label}” was not answered"
                return compiler.add(Step("answer", gives, entry.key, note=note))
            case Parameter():
                return compiler.constant(entry.value, _DIMENSIONS[entry.unit])
        return value[0]

    def _finish_measurement(self, entry: Measurement) -> Measurement:
        found = self.compiler.type_of(self.program.named[entry.key])
        place = self.places[entry.key]
        with self._at((*place, "value")):
            if found.kind not in ("number", "text"):
                raise ExpressionError(f"a measurement must give a number or a class, not: {found}.")
            if found.dimension not in UNITS:
                raise ExpressionError("mixed units: the result is no length, area, angle or ratio.")
        unit = UNITS[found.dimension]
        declared = {"°": "deg", "degrees": "deg", "mm2": "mm²"}.get(entry.unit, entry.unit)
        with self._at((*place, "unit")):
            if declared not in ("", unit) and (unit or declared in (*_DIMENSIONS, "px")):
                raise ExpressionError(f"the unit is not {declared}: the expression gives: {found}.")
        with self._at((*place, "classes")):
            if found.kind == "number" and entry.classes:
                raise ExpressionError("a number has classes only through nearest(value, list).")
            if entry.classes and (strays := [w for w in found.values if w not in entry.classes]):
                raise ExpressionError(f"“{strays[0]}” is not among the classes.")
        update = {"unit": unit or declared, "classes": entry.classes or found.values}
        if "decimals" not in entry.model_fields_set and not update["unit"]:
            return entry.model_copy(update={**update, "decimals": 2})
        return entry.model_copy(update=update)

    def _condition(self, text: str, location: Location) -> int:
        with self._at(location):
            step = self.compiler.compile(self._parse(text))
            if self.compiler.type_of(step).kind != "truth":
                raise ExpressionError("this must be a comparison, such as a < b.")
        return step

    def _finish_check(self, index: int, check: Check) -> Check:
        step = self.program.checks[check.key] = self._condition(
            check.expect, ("checks", index, "expect")
        )
        if "reveals_value" in check.model_fields_set:
            return check
        measured = {self.program.named[entry.key] for entry in self.document.measurements}
        used = self.program.needed_for([step])
        steps = (self.program.steps[index] for index in used)
        has_limit = any(
            step.operation == "constant" and step.subject and any(step.type.dimension)
            for step in steps
        )
        reveals = has_limit or not measured.isdisjoint(used)
        return check.model_copy(update={"reveals_value": reveals})

    def _pair_sides(self) -> tuple[Input, ...]:
        inputs = {entry.key: entry for entry in self.document.landmarks}
        twins = {key: _other_side(key) for key in inputs}
        pairs = {
            k: t
            for k, t in twins.items()
            if t != k and t in inputs and inputs[t].kind == inputs[k].kind
        }
        declared = {entry.key: entry.mirror for entry in inputs.values() if entry.mirror}
        pairs |= {twin: key for key, twin in declared.items()} | declared
        for key, twin in pairs.items():
            if key in inputs and (
                twin not in inputs
                or pairs.get(twin) != key
                or inputs[twin].kind != inputs[key].kind
            ):
                cause = f"“{key}” and “{twin}” must be of one kind, and mirror only each other."
                raise self.source.error((*self.places[key], "mirror"), cause)
        return tuple(
            entry.model_copy(update={"mirror": pairs.get(key)}) for key, entry in inputs.items()
        )


def _other_side(key: str) -> str:
    sides = {"left": "right", "right": "left", "Left": "Right", "Right": "Left"}
    return re.sub(r"[^_]+", lambda word: sides.get(word[0], word[0]), key)


def _override(parameters: tuple[Parameter, ...], values: ParameterValues) -> tuple[Parameter, ...]:
    known = {parameter.key: parameter for parameter in parameters}
    for key, value in values.items():
        if key not in known:
            raise InputError(f"The protocol has no parameter “{key}”.{suggest(key, list(known))}")
        is_list = isinstance(known[key].value, tuple)
        problem = f"{known[key].label} must be {'a list of numbers' if is_list else 'one number'}."
        try:
            known[key] = Parameter.model_validate({**dict(known[key]), "value": value})
        except ValidationError:
            raise InputError(problem) from None
        if isinstance(known[key].value, tuple) != is_list:
            raise InputError(problem)
    return tuple(known.values())
