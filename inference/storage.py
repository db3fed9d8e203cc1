"""A model as one safetensors file, with its description as JSON in the header. No torch here."""

import json
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from inference.examples import Kind
from inference.layout import Layout
from morphometry.errors import InputError

METADATA_KEY = "fiducial"
NOT_A_MODEL = "This is not a Fiducial model, or it is damaged or from a newer version."
_LONGEST_HEADER = 4_000_000


class Description(BaseModel):
    """Everything about a model except its tensors."""

    model_config = ConfigDict(frozen=True)

    format: Literal[1] = 1
    kind: Kind
    layout: Layout
    calibration: dict[str, Annotated[float, Field(gt=0, lt=1e6)]] = {}
    """By key, the factor from a network's own doubt to the error seen on held-out films."""
    notes: dict[str, str] = {}


def read_description(data: bytes) -> Description:
    # The safetensors package reads a header only from a named file; it is a length and JSON.
    length = min(int.from_bytes(data[:8], "little"), _LONGEST_HEADER)
    try:
        header = json.loads(data[8 : 8 + length])
        return Description.model_validate_json(header["__metadata__"][METADATA_KEY])
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise InputError(NOT_A_MODEL) from error


def read_notes(data: bytes) -> dict[str, str]:
    """The texts that were saved with a model, without loading it."""
    return read_description(data).notes
