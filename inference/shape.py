"""Where slots lie in relation to each other: a Gaussian model of shape in the anatomy frame."""

import numpy as np
import torch
from torch import Tensor, nn

from inference.frames import Floats, distances, invert
from inference.poses import radius

# The general model counts for as much as this many films.
_GENERAL_WEIGHT = 10
_SMALLEST_RADIUS = 0.1


def as_floats(tensor: Tensor) -> Floats:
    return np.asarray(tensor.detach().cpu().numpy(), dtype=float)


class Shape(nn.Module):
    """The mean and covariance of the slots.

    A few films cannot give a covariance, so theirs is blended with a general one in which
    neighbouring points move together (a Gaussian process model, as in Lüthi et al. 2018).
    """

    def __init__(self, slots: int) -> None:
        super().__init__()
        self.centre = nn.Buffer(torch.zeros(slots, 2))
        self.covariance = nn.Buffer(torch.zeros(2 * slots, 2 * slots))

    @property
    def mean(self) -> Floats:
        return as_floats(self.centre)

    @property
    def radius(self) -> float:
        return max(radius(self.mean), _SMALLEST_RADIUS)

    def fit(self, slots: Floats) -> None:
        """Learn from films × slots × 2, with NaN for what a film lacks."""
        mean = np.nanmean(slots, axis=0)
        self.centre.copy_(torch.from_numpy(mean).float())
        deviations = np.nan_to_num(slots - mean).reshape(len(slots), -1)
        apart = distances(mean[:, None], mean) / self.radius
        kernel = 0.06**2 * np.exp(-((apart / 0.8) ** 2)) + 0.03**2 * np.exp(-apart / 0.15)
        general = np.kron(kernel * self.radius**2, np.eye(2))
        blend = (deviations.T @ deviations + _GENERAL_WEIGHT * general) / (
            len(slots) - 1 + _GENERAL_WEIGHT
        )
        # The pose is only an estimate, so the shape as a whole may shift, turn and grow freely.
        x, y = (mean - mean.mean(axis=0)).T
        one, zero = np.full_like(x, self.radius), np.zeros_like(x)
        motions = np.array([[one, zero], [zero, one], [x, y], [-y, x]]).transpose(0, 2, 1)
        motions = 0.3 * motions.reshape(4, -1)
        self.covariance.copy_(torch.from_numpy(blend + motions.T @ motions).float())

    def likeliest(self, points: Floats, noise: Floats) -> Floats:
        """The likeliest true places of points that were seen with standard errors `noise`."""
        pull = self._precision(noise) @ (points - self.mean).ravel()
        return np.asarray(points - noise[:, None] ** 2 * pull.reshape(-1, 2))

    def _precision(self, noise: Floats) -> Floats:
        return invert(as_floats(self.covariance) + np.diag(noise.repeat(2) ** 2))

    def from_others(self, points: Floats, noise: Floats) -> tuple[Floats, Floats]:
        """Where the other slots say that each one is, and the 2×2 covariance of that.

        `noise` is each point's standard error. These are the leave-one-out formulas of Rasmussen
        and Williams (2006), section 5.4.2.
        """
        count = len(points)
        precision = self._precision(noise)
        pull = (precision @ (points - self.mean).ravel()).reshape(count, 2, 1)
        own = np.arange(count)
        spread = np.linalg.inv(precision.reshape(count, 2, count, 2)[own, :, own])
        return points - (spread @ pull)[..., 0], spread - noise[:, None, None] ** 2 * np.eye(2)


def plausibility(places: Floats, expected: Floats, covariance: Floats) -> Floats:
    """From 0 to 1, how well slots × places × 2 agree with where each slot is expected.

    It falls off as Student's t does, so that clear evidence can outweigh the shape.
    """
    offsets = places - expected[:, None]
    squared = ((offsets @ np.linalg.inv(covariance)) * offsets).sum(axis=-1)
    return np.asarray((1 + squared / 4) ** -3.0)
