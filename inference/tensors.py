"""The values that a model's tensors can hold. No torch here, so that a page can check a file."""

import numpy as np
import safetensors.numpy
from safetensors import SafetensorError

from inference.storage import NOT_A_MODEL
from morphometry.errors import InputError


def require_possible_values(data: bytes) -> None:
    """Refuse a model file with values that no sound training gives."""
    try:
        tensors = safetensors.numpy.load(data)
    except (SafetensorError, KeyError, ValueError) as error:
        raise InputError(NOT_A_MODEL) from error
    for name, values in tensors.items():
        is_negative_variance = name.endswith("running_var") and (values < 0).any()
        is_bad_divisor = name.endswith(("usual_doubt", "usual_score")) and (values <= 0).any()
        if is_negative_variance or is_bad_divisor or not np.isfinite(values).all():
            raise InputError(NOT_A_MODEL)
