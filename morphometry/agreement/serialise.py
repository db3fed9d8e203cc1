"""Statistics as JSON."""

import math
from dataclasses import fields, is_dataclass

import orjson

NOT_IN_JSON = {"json": False}
"""A dataclass field's metadata, for the raw values that only figures need."""


def to_json(result: object) -> bytes:
    return orjson.dumps(plain(result), option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE)


def plain(result: object) -> object:
    """Dataclasses as dictionaries. Ten digits hide the order in which sums were taken."""
    if isinstance(result, float):
        return float(f"{result:.10g}") + 0.0 if math.isfinite(result) else None
    if isinstance(result, list | tuple):
        return [plain(item) for item in result]
    if isinstance(result, dict):
        return {key: plain(value) for key, value in result.items()}
    if is_dataclass(result):
        kept = (f.name for f in fields(result) if f.metadata != NOT_IN_JSON)
        return {name: plain(getattr(result, name)) for name in kept}
    return result
