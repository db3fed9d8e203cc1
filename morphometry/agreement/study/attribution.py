"""Which landmark causes a measurement's disagreement."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from morphometry.agreement.study.table import Sampled, has_two_units
from morphometry.protocols import Protocol, measure_arrays, stack_readings


@dataclass(frozen=True)
class Cause:
    landmark: str
    label: str
    rms: float
    """How far the measurement moves when only this landmark leaves the consensus."""
    share: float
    """Of the sum of all the landmarks' squared effects."""


class Propagation:
    """Puts one landmark at a time where a reader put it, and the others on the consensus.

    Running the real scatter through the protocol needs no linearity and no normality, and works
    for lines and circles too.
    """

    def __init__(self, protocol: Protocol, samples: Sequence[Sampled]) -> None:
        spacings = [sample.spacing for sample in samples]
        self.protocol = protocol
        self.agreed = stack_readings(protocol, [s.consensus for s in samples], spacings)
        self.read = stack_readings(protocol, [s.marks for s in samples], spacings)

    def causes(self, key: str, *, calibrated: bool) -> list[Cause]:
        """A numeric measurement's causes, the largest first."""
        protocol, agreed, spacing = self.protocol, self.agreed.inputs, self.agreed.spacing
        if not len(spacing):
            return []
        base = measure_arrays(protocol, agreed, spacing, [key])[key]
        if has_two_units(protocol.measurements_by_key[key]):
            base = np.where(np.isnan(spacing[:, 0]) != calibrated, base, np.nan)
        squares = {}
        for name in protocol.inputs_of(key):
            mixed = {**agreed, name: self.read.inputs[name]}
            change = measure_arrays(protocol, mixed, spacing, [key])[key] - base
            if not np.isnan(change).all() and (square := float(np.nanmean(change**2))) > 1e-18:
                squares[name] = square
        total = sum(squares.values())
        return [
            Cause(name, protocol.inputs_by_key[name].label, math.sqrt(square), square / total)
            for name, square in sorted(squares.items(), key=lambda item: -item[1])
        ]
