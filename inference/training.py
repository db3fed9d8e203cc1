"""What the models share while they learn: the device, progress, and the optimiser's loop."""

import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeVar

import numpy as np
import torch
from torch import Tensor, nn

from inference.examples import FeatureCache
from morphometry.progress import Progress
from morphometry.protocols import Protocol

Item = TypeVar("Item")

_GENTLE_SHARE = 0.4


def best_device() -> torch.device:
    """CUDA or Apple's GPU where there is one, and otherwise the CPU."""
    return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")


def device_of(module: nn.Module) -> torch.device:
    return next(module.parameters()).device


@dataclass(frozen=True)
class Run:
    """The circumstances of one training."""

    protocol: Protocol
    random: np.random.Generator
    progress: Progress
    cache: FeatureCache | None
    weights: Path | None
    effort: float

    def between(self, start: float, end: float) -> "Run":
        """The same run, for a step that takes this stretch of the progress bar."""
        return replace(
            self, progress=lambda done, step: self.progress(start + done * (end - start), step)
        )

    def steps(self, usual: float) -> int:
        return max(2, round(usual * self.effort))

    def views(self, films: int, fewest: int, most: int) -> int:
        """How many views to learn from: one of each film, and several of each of a few."""
        return max(min(films, most), min(fewest, max(4, self.steps(2 * fewest))))


def shuffled(items: Sequence[Item], size: int, random: np.random.Generator) -> Iterator[list[Item]]:
    """Endless batches that go through all the items before any comes again."""
    stream = (items[index] for _ in itertools.count() for index in random.permutation(len(items)))
    while True:
        yield list(itertools.islice(stream, size))


def optimise(
    network: nn.Module,
    loss_at: Callable[[int], Tensor],
    *,
    steps: int,
    rate: float,
    run: Run,
    gently: nn.Module | None = None,
) -> None:
    """Minimise the loss of one batch per step with AdamW, at a rate that rises and then falls.

    The length is a number of steps and never a time, so that a busy machine gives the same model.
    `gently` is a pretrained part that learns at a lower rate, and so keeps more of what it knew.
    """
    learning = [parameter for parameter in network.parameters() if parameter.requires_grad]
    pretrained = set(gently.parameters() if gently else ())
    groups = [
        {"params": [p for p in learning if p not in pretrained], "peak": rate},
        {"params": [p for p in learning if p in pretrained], "peak": rate * _GENTLE_SHARE},
    ]
    optimiser = torch.optim.AdamW(groups, rate, betas=(0.9, 0.98), weight_decay=0.05, fused=True)
    warm_up = math.ceil(steps / 20)
    network.train()
    for step in range(steps):
        run.progress(step / steps, "Learning the details")
        share = min((step + 1) / warm_up, (steps - step) / (0.7 * steps), 1)
        for group in optimiser.param_groups:
            group["lr"] = group["peak"] * share
        optimiser.zero_grad()
        torch.autograd.backward(loss_at(step))
        nn.utils.clip_grad_norm_(learning, 5)
        optimiser.step()
    network.eval()
