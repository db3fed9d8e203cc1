"""One simulated film for trying quick measure.

The demo's model has no weights: it makes its suggestions from a phantom's known landmarks. So it
comes with a phantom, and is never offered for a user's own film.
"""

from dataclasses import replace

import numpy as np

from annotate.demo.phantoms import draw_phantom
from annotate.demo.readers import Hand
from annotate.demo.studies import DESIGNS
from morphometry.errors import InputError
from morphometry.imaging import Radiograph
from morphometry.marks import Marks
from morphometry.protocols import Protocol, builtin_source, load_protocol

ROWS = 900
"""Fewer than the demo's films have, as this one is drawn while the page waits."""


def draw_sample(protocol: Protocol) -> tuple[Radiograph, Marks]:
    """A new phantom, and the simulated model's suggestion for it."""
    drawable = {load_protocol(builtin_source(design.protocol)): design for design in DESIGNS}
    for builtin, design in drawable.items():
        if builtin.inputs == protocol.inputs:
            random = np.random.default_rng()
            phantom = draw_phantom(builtin, replace(design.anatomy, rows=ROWS), random)
            return phantom.radiograph, Hand(design.model_error_mm, random).read(phantom, 0)
    names = ", ".join(f"“{builtin.name}”" for builtin in drawable)
    raise InputError(f"There are simulated films only for these protocols: {names}.")
