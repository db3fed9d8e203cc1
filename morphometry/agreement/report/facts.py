"""How a study was run: what its numbers alone cannot tell."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from statistics import fmean
from typing import NamedTuple

from morphometry.agreement.report.study_plots import Film


class RoundFacts(NamedTuple):
    number: int
    mode: str
    cases: int
    readers: int
    readings: int
    imported: int
    """How many of its readings came from files, whose blinding nobody enforced."""
    randomised: bool = False


class MeanErrors(NamedTuple):
    """How a model scored on one set of held-out cases."""

    held_out: str
    cases: int
    unit: str
    errors: Mapping[str, float]
    """By input."""

    def mean(self, keys: Sequence[str]) -> float | None:
        """None unless it has all these inputs, so that two means are always of the same."""
        return fmean(self.errors[key] for key in keys) if self.errors.keys() >= {*keys} else None


class ModelFacts(NamedTuple):
    description: str
    unscored: int = 0
    """The cases left out because the model learned from their patients."""
    internal: Sequence[MeanErrors] = ()
    """Its results when it was trained, the most independent last."""
    lacking: int = 0
    """The cases that were read blind and are new to the model, but have no result from it."""


@dataclass(frozen=True)
class Flow:
    screened: int
    excluded: Mapping[str, int] = field(default_factory=dict)
    """By reason."""
    concordance: int = 0

    @property
    def included(self) -> int:
        return self.screened - sum(self.excluded.values()) - self.concordance


@dataclass(frozen=True)
class Facts:
    software: str
    protocol: str
    flow: Flow
    rounds: Sequence[RoundFacts] = ()
    simulated: bool = False
    plan: str = ""
    """The sample size calculation, as a sentence."""
    planned_cases: int = 0
    scales: Mapping[str, int] = field(default_factory=dict)
    """How many of the cases that were read have their scale from each source."""
    days_between: Sequence[float] = ()
    """Between a reader's successive blind readings of a case, where both were made here."""
    unblinded: Mapping[str, int] = field(default_factory=dict)
    """Each reader who saw results early, with the blind readings that they made afterwards."""
    after_suggestion: int = 0
    """Blind readings of a case that the same reader had read with suggestions before."""
    concordance_readers: int = 0
    adjudicated: int = 0
    skipped: int = 0
    models: Mapping[str, ModelFacts] = field(default_factory=dict)
    film: Callable[[str], Film | None] = lambda case: None

    def model(self, name: str) -> ModelFacts:
        return self.models.get(name, ModelFacts(""))
