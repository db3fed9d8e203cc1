"""Protocols: what readers place, and what is computed from it.

>>> protocol = load_protocol(builtin_source("cephalometric"))
>>> marks = {"nasion": {"points": [[0, 0]]}, "menton": {"points": [[0, 1200]]}}
>>> [v["text"] for v in evaluate(protocol, marks, (0.1, 0.1))["values"] if v["text"]]
['120.0 mm']
"""

from morphometry.protocols.batch import Batch, evaluate_batch, stack_readings
from morphometry.protocols.evaluator import measure_arrays
from morphometry.protocols.library import (
    BUILTIN_NAMES,
    builtin_source,
    decode_source,
    protocol_source,
)
from morphometry.protocols.loading import load_protocol
from morphometry.protocols.protocol import Protocol
from morphometry.protocols.reading import Evaluation, evaluate, failed_checks, with_derived
from morphometry.protocols.schema import Input, Measurement, Question
from morphometry.protocols.schematic import Schematic, schematic
from morphometry.protocols.validation import require_complete, validate_answers, validate_marks

__all__ = [
    "BUILTIN_NAMES",
    "Batch",
    "Evaluation",
    "Input",
    "Measurement",
    "Protocol",
    "Question",
    "Schematic",
    "builtin_source",
    "decode_source",
    "evaluate",
    "evaluate_batch",
    "failed_checks",
    "load_protocol",
    "measure_arrays",
    "protocol_source",
    "require_complete",
    "schematic",
    "stack_readings",
    "validate_answers",
    "validate_marks",
    "with_derived",
]
