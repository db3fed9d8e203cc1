"""The geometric median of many small sets of points at once."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

_COINCIDENT = 1e-9
_CONVERGED = 1e-7
_MAX_STEPS = 100
_PAIRS_PER_CHUNK = 500_000


def geometric_median(points: Floats) -> Floats:
    """For each of `(sets, readers, 2)`, the point with the least sum of distances to its members.

    NaN marks an absent member, and a set with none gives NaN. Where the minimum is a segment (two
    points, or an even number on a line) its midpoint is taken.
    """
    medians = np.full((len(points), 2), np.nan)
    present = ~np.isnan(points[..., 0])
    sizes = present.sum(axis=1)
    for size in np.unique(sizes[sizes > 0]).tolist():
        rows = np.flatnonzero(sizes == size)
        for chunk in np.array_split(rows, 1 + len(rows) * size**2 // _PAIRS_PER_CHUNK):
            members = points[chunk][present[chunk]].reshape(-1, size, 2)
            if size <= 2:
                medians[chunk] = members.mean(axis=1)
            else:
                found = _solve(members[..., 0] + 1j * members[..., 1])
                medians[chunk] = np.stack([found.real, found.imag], axis=-1)
    return medians


def _solve(members: NDArray[np.complex128]) -> NDArray[np.complex128]:
    """Points are complex numbers here, which halves the arrays' axes and the time."""
    towards = members[:, None, :] - members[:, :, None]
    distance = np.abs(towards)
    apart = distance > _COINCIDENT
    inverse = np.divide(1, distance, out=np.zeros_like(distance), where=apart)
    pull = (towards * inverse).sum(axis=2)
    copies = (~apart).sum(axis=2)

    # A member is the median if the others' unit pulls cannot outweigh it (Kuhn 1973).
    weight = (np.abs(pull) <= copies + 1e-9) / copies
    settled = weight.any(axis=1)
    medians: NDArray[np.complex128] = np.empty(len(members), dtype=np.complex128)
    medians[settled] = (members * weight)[settled].sum(axis=1) / weight[settled].sum(axis=1)

    # Stepping downhill from the best member starts below every member's sum of distances, so the
    # descent never meets one, where it would stall (Beck and Sabach 2015).
    rows = np.flatnonzero(~settled)
    best = rows, distance[rows].sum(axis=2).argmin(axis=1)
    step = pull[best] * (1 - copies[best] / np.abs(pull[best])) / inverse[best].sum(axis=1)
    medians[rows] = members[best] + step
    for _ in range(_MAX_STEPS):
        if not len(rows):
            break
        step = _best_step(members[rows] - medians[rows, None])
        medians[rows] += step
        rows = rows[np.abs(step) > _CONVERGED]
    return medians


def _best_step(towards: NDArray[np.complex128]) -> NDArray[np.complex128]:
    """The better of Weiszfeld's step, which always descends, and Newton's, which is quick."""
    inverse = 1 / np.maximum(np.abs(towards), _COINCIDENT)
    unit = towards * inverse
    pull, weight, skew = unit.sum(axis=1), inverse.sum(axis=1), (unit**2 * inverse).sum(axis=1)
    determinant = np.maximum(weight**2 - np.abs(skew) ** 2, 1e-12 * weight**2)
    newton = 2 * (weight * pull + skew * pull.conj()) / determinant
    steps = np.stack([pull / weight, newton, newton / 3, newton / 10], axis=1)
    cost = np.abs(towards[:, None, :] - steps[:, :, None]).sum(axis=2)
    best: NDArray[np.complex128] = steps[np.arange(len(steps)), cost.argmin(axis=1)]
    return best
