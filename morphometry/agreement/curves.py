"""Open lines and closed outlines as paths: resampling, averaging and distances."""

from collections.abc import Sequence

import numpy as np

from morphometry.agreement.median import Floats, geometric_median

_PAIRS_PER_CHUNK = 500_000


def resample(path: Floats, count: int, *, closed: bool = False) -> Floats:
    """`count` points at equal steps along a path."""
    if closed:
        path = np.vstack([path, path[:1]])
    along = np.concatenate([[0.0], np.linalg.norm(np.diff(path, axis=0), axis=1).cumsum()])
    steps = np.linspace(0, along[-1], count, endpoint=not closed)
    return np.stack([np.interp(steps, along, path[:, axis]) for axis in (0, 1)], axis=1)


def distance_to_path(points: Floats, path: Floats, *, closed: bool = False) -> Floats:
    """Each point's distance from the nearest place on a path."""
    corners = path[:, 0] + 1j * path[:, 1]
    if closed:
        corners = np.append(corners, corners[0])
    starts, edges = corners[:-1], np.diff(corners)
    squared = np.maximum(np.abs(edges) ** 2, 1e-18)
    distances = []
    for chunk in np.array_split(points, 1 + len(points) * len(edges) // _PAIRS_PER_CHUNK):
        offset = (chunk[:, 0] + 1j * chunk[:, 1])[:, None] - starts
        along = np.clip((offset * edges.conj()).real / squared, 0, 1)
        distances.append(np.abs(offset - along * edges).min(axis=1))
    return np.concatenate(distances)


def mean_line(lines: Sequence[Floats]) -> Floats:
    """The mean of open lines, whichever end each was begun from."""
    mean: Floats = _in_step(lines).mean(axis=1)
    return mean


def median_line(lines: Sequence[Floats]) -> Floats:
    """The geometric median of open lines, at equal shares of their lengths."""
    return geometric_median(_in_step(lines))


def _in_step(lines: Sequence[Floats]) -> Floats:
    """`(vertices, lines, 2)`, with every line running the way that the first does."""
    most = max(len(line) for line in lines)
    # Equal steps miss the drawn vertices, so a bend needs more points than it was drawn with.
    count = 2 if most == 2 else max(most, 32)
    heading = lines[0][-1] - lines[0][0]
    forward = [line if (line[-1] - line[0]) @ heading >= 0 else line[::-1] for line in lines]
    return np.stack([resample(line, count) for line in forward], axis=1)
