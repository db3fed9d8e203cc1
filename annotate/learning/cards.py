"""The model card: how a version was trained and how it scored. It travels with the weights."""

from typing import Annotated, Literal, NotRequired

from pydantic import Field
from typing_extensions import TypedDict

# A card also comes from an uploaded file, and then the database and the charts must bear it.
Count = Annotated[int, Field(ge=1, le=10**6)]
Size = Annotated[float, Field(ge=0, le=10**9)]
Text = Annotated[str, Field(max_length=1000, pattern=r"^[^\x00]*$")]


class Score(TypedDict):
    """Errors against the blind consensus of cases whose patients a model did not learn from."""

    cases: Count
    unit: Literal["mm", "px"]
    """Millimetres only if every case has a scale."""
    mean: Size
    median: Size
    by_input: dict[Text, Size]
    dice: Size | None
    """The mean over outlines."""
    missed: NotRequired[int]
    """How many of the readers' marks the model lacked. They are in none of these errors."""


class Card(TypedDict):
    protocol: Text
    labelled: int
    """How many cases had a consensus, which tells the loop when to train again; 0 if imported."""
    films: Count
    patients: Count
    film_digests: Annotated[list[Text], Field(max_length=10_000)]
    """Hashes of the training films' pixels, so that no study scores the model on them."""
    seed: int
    seconds: Size
    scores: dict[Text, Score]
    """By `Trial.Role`. Without any the model is not validated."""
    fold_effort: NotRequired[Size]
    """The share of the usual steps that the folds of its cross-validation trained for."""
    verdict: str
    """Why it did or did not become current."""
