"""Bring the tensors of an older model file into today's format."""

from collections.abc import Mapping

import torch
from torch import Tensor


def from_format_1(stored: Mapping[str, Tensor], wanted: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """Such a model weighs votes by their heat, and has a magnifier that has learned no slot."""
    says = {
        f"{name.removesuffix('heat')}say": tensor
        for name, tensor in stored.items()
        if name.endswith(".heat")
    }
    magnifier = {
        name: torch.zeros_like(tensor)
        for name, tensor in wanted.items()
        if name.startswith("magnifier.")
    }
    return {**stored, **says, **magnifier}
