"""The model card: how a version was trained and how it scored. It travels with the weights."""

from typing import Literal

from typing_extensions import TypedDict


class Score(TypedDict):
    """Errors against the blind consensus of cases whose patients a model did not learn from."""

    cases: int
    unit: Literal["mm", "px"]
    """Millimetres only if every case has a scale."""
    mean: float
    median: float
    by_input: dict[str, float]
    dice: float | None
    """The mean over outlines."""


class Card(TypedDict):
    protocol: str
    labelled: int
    """How many cases had a consensus, which tells the loop when to train again."""
    films: int
    patients: int
    film_digests: list[str]
    """Hashes of the training films' pixels, so that no study scores the model on them."""
    seed: int
    seconds: float
    scores: dict[str, Score]
    """By `Trial.Role`. Without any the model is not validated."""
    verdict: str
    """Why it did or did not become current."""
