"""Which cases to label next. No torch here."""

from collections.abc import Sequence

import numpy as np

from morphometry.marks import Marks

_POOL = 1000


def case_uncertainty(marks: Marks) -> float:
    """The mean expected error of a suggestion's marks, in pixels."""
    errors = [mark["uncertainty"] for mark in marks.values() if "uncertainty" in mark]
    return float(np.mean(errors)) if errors else 0.0


def order_by_usefulness(
    uncertainty: Sequence[float],
    embeddings: Sequence[Sequence[float]],
    labelled: Sequence[Sequence[float]] = (),
    limit: int = 200,
) -> list[int]:
    """The indices of all cases, the most useful to label first.

    Each of the first `limit` is the case that brings the most uncertainty, its own and that of
    similar cases, closer to a labelled one (greedy facility location). That favours doubtful cases
    of a common kind over freaks and near copies. The rest follow by uncertainty.
    """
    weights = np.asarray(uncertainty, dtype=np.float32)
    by_doubt = np.argsort(-weights, kind="stable")
    if len(weights) < 2:
        return list(range(len(weights)))
    # The work is quadratic, so a large study is stood for by cases from the whole range of doubt.
    pool = by_doubt[:: -(-len(weights) // _POOL)]
    vectors = np.array([embeddings[index] for index in pool], dtype=np.float32)
    apart = _distances(vectors, vectors)
    gap = np.full(len(pool), apart.max())
    if len(labelled):
        known = np.array(labelled[-_POOL:], dtype=np.float32)
        gap = _distances(vectors, known).min(axis=1)
    chosen: list[int] = []
    for _ in range(min(limit, len(pool))):
        gain = np.maximum(gap - apart, 0) @ weights[pool]
        gain[chosen] = -1
        chosen.append(int(gain.argmax()))
        gap = np.minimum(gap, apart[chosen[-1]])
    first = pool[chosen]
    return [*first.tolist(), *by_doubt[~np.isin(by_doubt, first)].tolist()]


def _distances(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Half the squared distances between unit vectors."""
    return np.asarray(1 - first @ second.T).clip(min=0)
