"""A model as one safetensors file, with its description as JSON in the header. No torch here."""

import json
from collections.abc import Mapping
from typing import Annotated, Final, Literal

from pydantic import BaseModel, ConfigDict, Field

from inference.examples import Kind
from inference.layout import Layout
from morphometry.errors import InputError
from morphometry.protocols import Protocol

FORMAT: Final = 2
_METADATA_KEY = "fiducial"
NOT_A_MODEL = "This is not a Fiducial model, or it is damaged or from a newer version."
_LONGEST_HEADER = 8_000_000


class Description(BaseModel):
    """Everything about a model except its tensors."""

    model_config = ConfigDict(frozen=True)

    format: Literal[1, 2] = FORMAT
    kind: Kind
    layout: Layout
    calibration: dict[str, Annotated[float, Field(gt=0, lt=1e6)]] = {}
    """By key, the factor from a network's own doubt to the error seen on held-out films."""
    notes: dict[str, str] = {}

    def as_metadata(self) -> dict[str, str]:
        return {_METADATA_KEY: self.model_dump_json()}


def read_description(data: bytes) -> Description:
    """What a model file says of itself, without loading its tensors."""
    return _split(data)[0]


def with_notes(data: bytes, notes: Mapping[str, str]) -> bytes:
    """The same model file with other notes."""
    description, header, tensors = _split(data)
    header["__metadata__"] = description.model_copy(update={"notes": dict(notes)}).as_metadata()
    text = json.dumps(header).encode()
    text += b" " * (-len(text) % 8)
    return b"".join([len(text).to_bytes(8, "little"), text, tensors])


def require_protocol(description: Description, protocol: Protocol) -> None:
    """Refuse a model that predicts something that the protocol does not ask for."""
    for part in description.layout.parts:
        entry = protocol.inputs_by_key.get(part.key)
        if entry is None or entry.kind != part.kind:
            raise InputError(
                f"The model predicts the {part.kind} “{part.key}”, which the protocol lacks."
            )


def _split(data: bytes) -> tuple[Description, dict[str, object], memoryview]:
    # The safetensors package reads metadata only from a named file. It is a length, then JSON.
    start = 8 + min(int.from_bytes(data[:8], "little"), _LONGEST_HEADER)
    try:
        header = json.loads(data[8:start])
        description = Description.model_validate_json(header.pop("__metadata__")[_METADATA_KEY])
        is_whole = start + max(entry["data_offsets"][1] for entry in header.values()) == len(data)
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise InputError(NOT_A_MODEL) from error
    if not is_whole:
        raise InputError(NOT_A_MODEL)
    return description, header, memoryview(data)[start:]
