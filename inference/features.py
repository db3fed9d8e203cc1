"""Frozen DINOv2 features of a film, patch by patch."""

from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from inference.backbones import PATCH, Dino, Taps
from inference.films import Film
from inference.frames import Floats, View, scale_of
from inference.training import device_of


@dataclass(frozen=True)
class Patches:
    """The features of some of a view's patches."""

    view: View
    """In the anatomy frame, by the pose that the film is taken to have."""
    chosen: Tensor
    features: Tensor

    @property
    def size(self) -> float:
        return scale_of(self.view.matrix) * PATCH

    @property
    def places(self) -> Floats:
        return np.asarray(self.view.centres(PATCH)[self.chosen.numpy()])


def describe(
    dino: Dino, film: Film, pose: Floats, view: View, wanted: NDArray[np.bool_], taps: Taps
) -> Patches:
    """The features of the patches that are true in `wanted`, which is rows × columns."""
    chosen, device = torch.from_numpy(wanted), device_of(dino)
    layers: Tensor = dino(film.sample(view.posed(pose)).to(device), chosen.to(device), taps)
    # Taking off the film's own mean removes most of what differs between X-ray machines.
    features = functional.normalize(layers - layers.mean(dim=0), dim=-1).flatten(1)
    return Patches(view, chosen, features.half().cpu())
