"""The one evaluator: it runs a program on arrays of any library, with any leading axes.

An undefined value is carried as zeros beside a cause, not as NaN, because NaN would spread to
the gradients of the values that are defined.
"""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from morphometry.geometry import paths
from morphometry.geometry.arrays import Array, namespace, only_where, stack
from morphometry.protocols.functions import Function
from morphometry.protocols.program import AXES, Step
from morphometry.protocols.protocol import Protocol
from morphometry.protocols.schema import Measurement

_NO_SCALE = 1
_FIRST_STEP = 2
_EMPTY_SHAPES = {"point": (2,), "circle": (3,), "path": (2, 2), "outline": (2, 2)}


@dataclass(frozen=True)
class Stack:
    """Many readings as arrays, in image pixels."""

    inputs: Mapping[str, Array]
    """Points `(..., 2)`, circles `(..., 3)`, paths `(..., vertices, 2)`; NaN where absent."""
    spacing: Array
    """Millimetres per pixel, `(..., 2)`; NaN where unknown. Its library and type are the run's."""
    invisible: Mapping[str, Array] = field(default_factory=dict)
    """True where an absent input was marked `not visible`."""
    answers: Mapping[str, Array] = field(default_factory=dict)
    """Numbers, or a choice's number in `Program.words`; NaN where absent."""


class Result(NamedTuple):
    value: Array
    cause: Array
    """Zero where the value is defined; otherwise `Run.note` puts it into words."""


class Run:
    """The results of the steps that `targets` need. Geometry is in millimetres where it can be."""

    def __init__(self, protocol: Protocol, readings: Stack, targets: Iterable[int]) -> None:
        self.program = protocol.program
        self._protocol, self._readings = protocol, readings
        xp = self._xp = namespace(readings.spacing)
        self.calibrated = ~xp.isnan(readings.spacing[..., 0])
        self.scale = xp.where(self.calibrated[..., None], readings.spacing, 1.0)
        self._defined = xp.asarray(0, dtype=xp.int32, device=self.scale.device)
        self.results: dict[int, Result] = {}
        with np.errstate(all="ignore"):
            for index in self.program.needed_for(targets):
                self.results[index] = self._run(self.program.steps[index], index + _FIRST_STEP)

    def measured(self, measurement: Measurement) -> Result:
        """A measurement, with NaN where undefined and a named class as its position."""
        step = self.program.named[measurement.key]
        value, cause = self.results[step]
        if self.program.steps[step].type.kind == "text":
            codes = self._array([self.program.words.get(str(c), -1) for c in measurement.classes])
            matches = self._xp.astype(value[..., None] == codes, value.dtype)
            value = self._xp.astype(self._xp.argmax(matches, axis=-1), value.dtype)
        return Result(only_where(cause == 0, value), cause)

    def is_known_to_be(self, truth: bool, step: int) -> Array:
        value, cause = self.results[step]
        return (value == truth) & (cause == 0)

    def note(self, cause: int) -> str:
        if cause == 0:
            return ""
        if cause == _NO_SCALE:
            return "Needs millimetres, and the image has no scale"
        step = self.program.steps[abs(cause) - _FIRST_STEP]
        if cause < 0:
            return f"{self._protocol.inputs_by_key[str(step.subject)].label} is not visible"
        return step.note

    def _array(self, value: object) -> Array:
        return self._xp.asarray(value, dtype=self.scale.dtype, device=self.scale.device)

    def _run(self, step: Step, own_cause: int) -> Result:
        xp = self._xp
        arguments = [self.results[index] for index in step.arguments]
        match step.operation, step.subject:
            case "call", Function(compute=compute):
                result = self._settle(step, compute(*(a.value for a in arguments)), own_cause)
                return Result(
                    result.value, self._first(*(a.cause for a in arguments), result.cause)
                )
            case "input", str(key):
                return self._input(step, key, own_cause, *arguments)
            case "answer", str(key):
                given = self._array(self._readings.answers.get(key, math.nan))
                value, cause = self._settle(step, given, own_cause)
                return Result(value, self._first(cause, self._needs_scale(step)))
            case "constant", str(word):
                return Result(self._array(self.program.words[word]), self._defined)
            case "constant", size:
                # Zero is zero in any unit, so that `offset > 0` needs no scale.
                return Result(self._array(size), self._needs_scale(step) if size else self._defined)
            case "choose", _:
                test, first, second = arguments
                wide = test.value[..., None] if step.type.kind == "point" else test.value
                cause = self._first(test.cause, xp.where(test.value, first.cause, second.cause))
                return Result(xp.where(wide, first.value, second.value), cause)
        # One true side settles `or`, and one false side settles `and`, whatever the other is.
        decisive = step.operation == "either"
        left, right = (self.is_known_to_be(decisive, index) for index in step.arguments)
        settled = left | right
        cause = xp.where(settled, 0, self._first(*(a.cause for a in arguments)))
        return Result(settled if decisive else ~settled, cause)

    def _input(self, step: Step, key: str, own_cause: int, derived: Result | None = None) -> Result:
        xp, kind = self._xp, step.type.kind
        pixels = self._readings.inputs.get(key)
        if pixels is None:
            pixels = self._array(np.full(_EMPTY_SHAPES[kind], math.nan))
        value, cause = self._settle(step, pixels, own_cause)
        if kind == "point":
            value = value * self.scale
        elif kind == "circle":
            value = value * stack(self.scale[..., 0], self.scale[..., 1], self.scale[..., 0])
        else:
            value = (paths.close(value) if kind == "outline" else value) * self.scale[..., None, :]
        if derived is not None:
            takes_over = (cause != 0) & (derived.cause == 0)
            value = xp.where(takes_over[..., None], derived.value, value)
            cause = xp.where(takes_over, 0, cause)
        if key in self._readings.invisible:
            cause = xp.where(self._readings.invisible[key], -own_cause, cause)
        return Result(value, cause)

    def _settle(self, step: Step, value: Array, own_cause: int) -> Result:
        """Turns what is not finite into zeros and this step's cause."""
        xp = self._xp
        if step.type.kind == "truth" or xp.all(finite := xp.isfinite(value)):
            return Result(value, self._defined)
        whole = (
            xp.all(finite, axis=tuple(range(-n, 0))) if (n := AXES.get(step.type.kind)) else finite
        )
        return Result(xp.where(finite, value, 0.0), xp.where(whole, self._defined, own_cause))

    def _needs_scale(self, step: Step) -> Array:
        if step.type.dimension[0] == 0:
            return self._defined
        return self._xp.where(self.calibrated, self._defined, _NO_SCALE)

    def _first(self, *causes: Array) -> Array:
        first = self._defined
        for cause in causes:
            if cause is not self._defined:
                first = (
                    cause if first is self._defined else self._xp.where(first != 0, first, cause)
                )
        return first


def measure_arrays(
    protocol: Protocol,
    inputs: Mapping[str, Array],
    spacing: Array | tuple[float, float] | None = None,
    keys: Iterable[str] | None = None,
) -> dict[str, Array]:
    """Measurements (all, or `keys`) of NumPy arrays or torch tensors, with their gradients.

    `inputs` and `spacing` are as in `Stack`, and their leading axes broadcast. An undefined
    value is NaN, and a named class is its position in `Measurement.classes`.
    """
    like = next(iter(inputs.values()))
    xp = namespace(like)
    scale = (math.nan, math.nan) if spacing is None else spacing
    readings = Stack(inputs, xp.asarray(scale, dtype=xp.result_type(like, 1.0), device=like.device))
    wanted = [
        protocol.measurements_by_key[k]
        for k in (protocol.measurements_by_key if keys is None else keys)
    ]
    named = protocol.program.named
    run = Run(protocol, readings, [named[entry.key] for entry in wanted])
    axes = {key: AXES[protocol.program.steps[named[key]].type.kind] for key in inputs}
    shape = np.broadcast_shapes(
        run.calibrated.shape, *(inputs[k].shape[:-n] for k, n in axes.items())
    )
    return {entry.key: xp.broadcast_to(run.measured(entry).value, shape) for entry in wanted}
