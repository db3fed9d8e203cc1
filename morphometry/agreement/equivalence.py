"""Whether a model could stand in for a reader."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np

from morphometry.agreement.intervals import (
    Estimate,
    Patients,
    among,
    mean_of,
    mean_over,
    median_over,
)
from morphometry.agreement.median import Floats, geometric_median

MARGIN = 1.2
"""How many times the readers' RMS difference a model's may be, and still be interchangeable."""


class Terms(NamedTuple):
    """What each case contributes; NaN where it lacks the model or two readers."""

    model_to_readers: Floats
    """The mean squared difference."""
    between_readers: Floats
    reader_errors: Floats
    """`(cases, readers)`: each reader's distance from the consensus of the others."""
    model_errors: Floats
    """The model's distance from that same consensus."""


@dataclass(frozen=True)
class LeftOut:
    reader: str
    cases: int
    reader_error: float
    model_error: float
    difference: Estimate
    """The model's error minus the reader's."""


@dataclass(frozen=True)
class Equivalence:
    """Individual equivalence (Obuchowski, Subhas and Schoenhagen 2014)."""

    cases: int
    index: Estimate
    """Mean squared difference between model and reader, minus that between two readers."""
    rms_model: float | None = None
    rms_readers: float | None = None
    verdict: Literal["interchangeable", "not interchangeable", "inconclusive"] | None = None
    margin: float = MARGIN
    left_out: list[LeftOut] = field(default_factory=list)
    reason: str | None = None


def terms_of(readers: Floats, model: Floats) -> Terms:
    """From `(cases, readers, axes)` and `(cases, axes)`: one axis for a value, two for a point."""
    counts = (~np.isnan(readers[..., 0])).sum(axis=1)
    usable = (counts > 1) & ~np.isnan(model[:, 0])
    readers = np.where(usable[:, None, None], readers, np.nan)
    scatter = ((readers - mean_over(readers, 1)[:, None]) ** 2).sum(axis=2)
    errors = np.full((2, *readers.shape[:2]), np.nan)
    for index in range(readers.shape[1]):
        read = ~np.isnan(readers[:, index, 0])
        others = np.delete(readers[read], index, axis=1)
        is_point = readers.shape[2] == 2
        centre = geometric_median(others) if is_point else median_over(others[..., 0])[:, None]
        for error, own in zip(errors, (readers[read, index], model[read]), strict=True):
            error[read, index] = np.linalg.norm(own - centre, axis=1)
    return Terms(
        mean_over(((readers - model[:, None]) ** 2).sum(axis=2), 1),
        2 * mean_over(scatter, 1) * counts / np.maximum(counts - 1, 1),
        *errors,
    )


def pooled(terms: Sequence[Terms]) -> Terms:
    """Each case's mean over several landmarks."""
    return Terms(*(mean_over(np.stack(parts), 0) for parts in zip(*terms, strict=True)))


def equivalence(terms: Terms, readers: Sequence[str], patients: Patients = None) -> Equivalence:
    model, between = terms.model_to_readers, terms.between_readers
    cases, index = int((~np.isnan(model)).sum()), mean_of(model - between, patients)
    if index.value is None:
        reason = index.reason if cases else "No case has both the model and two blind readers."
        return Equivalence(cases, index, reason=reason)
    excess = mean_of(model - MARGIN**2 * between, patients)
    low, high = excess.ci or (excess.value or 0.0,) * 2
    left_out = []
    for name, own, models in zip(readers, terms.reader_errors.T, terms.model_errors.T, strict=True):
        if (read := ~np.isnan(own)).any():
            own, models = own[read], models[read]
            difference = mean_of(models - own, among(patients, read))
            left_out.append(
                LeftOut(name, len(own), float(own.mean()), float(models.mean()), difference)
            )
    return Equivalence(
        cases=cases,
        index=index,
        rms_model=math.sqrt(np.nanmean(model)),
        rms_readers=math.sqrt(np.nanmean(between)),
        verdict="interchangeable"
        if high <= 0
        else "not interchangeable"
        if low > 0
        else "inconclusive",
        left_out=left_out,
    )
