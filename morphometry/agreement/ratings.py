"""One measurement's values, arranged for statistics."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from morphometry.agreement.intervals import Booleans, Integers, Patients, among
from morphometry.agreement.median import Floats
from morphometry.errors import InputError

MAX_READERS = 100
MAX_CELLS = 20_000_000


@dataclass(frozen=True)
class Cutoff:
    """A clinical threshold."""

    limit: float
    above: bool = True

    def passed_by(self, values: Floats) -> Floats:
        """1 beyond the threshold, 0 short of it, and NaN where there is no value."""
        beyond = values > self.limit if self.above else values < self.limit
        return np.where(np.isnan(values), np.nan, beyond)


@dataclass(frozen=True)
class Quantity:
    """What was measured."""

    label: str
    """Empty where two different measurements are compared."""
    unit: str = ""
    decimals: int = 1
    tolerances: tuple[float, ...] = ()
    cutoffs: tuple[Cutoff, ...] = ()
    scale: tuple[str, ...] = ()
    """The declared classes in order, whose positions are the values; empty for a number."""
    numbers: tuple[float, ...] = ()
    """The classes' own values, where they are numbers such as saw sizes."""

    @property
    def suffix(self) -> str:
        return {"deg": "°", "%": "%", "": ""}.get(self.unit, f" {self.unit}")

    def sides(self, cutoff: Cutoff) -> tuple[str, str]:
        """The names of a threshold's two classes, the positive one second."""
        limit = f"{cutoff.limit:g}{self.suffix}".replace("-", "−")
        return (f"≤ {limit}", f"> {limit}") if cutoff.above else (f"≥ {limit}", f"< {limit}")


@dataclass(frozen=True)
class Ratings:
    quantity: Quantity
    values: Floats
    """`(cases, readers, repeats)`, NaN where not read; a reader's first value comes first."""
    cases: Sequence[str]
    readers: Sequence[str]
    patients: Patients = None

    @classmethod
    def from_rows(
        cls,
        quantity: Quantity,
        *,
        case: Integers,
        reader: Integers,
        value: Floats,
        cases: Sequence[str],
        readers: Sequence[str],
        patients: Patients = None,
    ) -> Self:
        """From rows in the order of their rounds. Only cases and readers with a value are kept."""
        known = ~np.isnan(value)
        case_ids, case = np.unique(case[known], return_inverse=True)
        reader_ids, reader = np.unique(reader[known], return_inverse=True)
        return cls(
            quantity,
            arrange(case, reader, value[known], (len(case_ids), len(reader_ids))),
            [cases[index] for index in case_ids.tolist()],
            [readers[index] for index in reader_ids.tolist()],
            among(patients, case_ids),
        )

    @property
    def first(self) -> Floats:
        """`(cases, readers)`: each reader's first value."""
        return self.values[..., 0]

    @property
    def shared(self) -> Booleans:
        """The cases that two or more readers have a value for."""
        shared: Booleans = (~np.isnan(self.first)).sum(axis=1) > 1
        return shared

    def only(self, chosen: Booleans) -> Self:
        return replace(
            self,
            values=self.values[chosen],
            cases=[self.cases[index] for index in np.flatnonzero(chosen).tolist()],
            patients=among(self.patients, chosen),
        )


def arrange(case: Integers, reader: Integers, value: Floats, shape: tuple[int, int]) -> Floats:
    """Rows as `(cases, readers, repeats, ...)`. A cell's repeats keep the order of the rows."""
    cell = case * shape[1] + reader
    order = np.argsort(cell, kind="stable")
    repeat = np.empty_like(cell)
    repeat[order] = np.arange(len(cell)) - np.searchsorted(cell[order], cell[order])
    repeats = int(repeat.max(initial=0)) + 1
    if shape[1] > MAX_READERS:
        raise InputError(f"There are {shape[1]:,} readers, and statistics allow {MAX_READERS}.")
    if shape[0] * shape[1] * repeats > MAX_CELLS:
        raise InputError(f"Cases × readers × rounds is over the limit of {MAX_CELLS:,}.")
    values = np.full((*shape, repeats, *value.shape[1:]), np.nan)
    values[case, reader, repeat] = value
    return values
