"""Who the films are of, and how they divide into subgroups."""

import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from morphometry.agreement.intervals import MIN_CASES, Booleans
from morphometry.agreement.measurement import Distribution, distribution_of
from morphometry.agreement.median import Floats
from morphometry.agreement.ratings import Quantity
from morphometry.agreement.study.table import StudyTable

MAX_GROUPS = 12
MAX_VARIABLES = 200
OTHER, NOT_RECORDED = "Other", "Not recorded"

# A case table's initials and a DICOM file's words must fall in one class.
_INITIALS = {"sex": {"f": "female", "m": "male"}, "side": {"l": "left", "r": "right"}}
_DESCRIBED = re.compile(
    r"(age|sex|side|species|breed|weight)([ _(]+(years?|y|months?|kg|lbs?)\)?)?"
)


@dataclass(frozen=True)
class Cohort:
    """The cases that were read. Every figure but `patients` counts films."""

    films: int
    patients: int
    numbers: dict[str, Distribution]
    categories: dict[str, dict[str, int]]


def variables_of(table: StudyTable) -> list[str]:
    counts = Counter(key for metadata in table.metadata for key in metadata)
    return sorted(key for key, _ in counts.most_common(MAX_VARIABLES))


def cohort_of(table: StudyTable) -> Cohort:
    numbers, categories = {}, {}
    for variable in variables_of(table):
        if not (match := _DESCRIBED.fullmatch(variable.lower())):
            continue
        values = _numbers(_texts(table.metadata, variable))
        if match[1] in ("age", "weight") and values is not None:
            numbers[variable] = distribution_of(values, Quantity(variable))
        else:
            groups = groups_of(table, variable)
            categories[variable] = {name: int(cases.sum()) for name, cases in groups.items()}
    return Cohort(len(table.cases), len(np.unique(table.patients)), numbers, categories)


def groups_of(table: StudyTable, variable: str) -> dict[str, Booleans]:
    """The cases in each class of a variable, or each quartile band if it is a number.

    A class of fewer than three patients joins `Other`, so that a column of names or record numbers
    never shows them.
    """
    texts = _texts(table.metadata, variable)
    values, missing = _numbers(texts), np.array([not text for text in texts], dtype=np.bool_)
    if values is not None and len(np.unique(values[~missing])) > MAX_GROUPS // 2:
        groups = _bands(values)
    else:
        folded = np.array([text.casefold() for text in texts], dtype=object)
        spelling = {text.casefold(): text for text, _ in Counter(texts).most_common()[::-1]}
        commonest = Counter(folded[~missing].tolist()).most_common(MAX_GROUPS)
        groups = {spelling[name]: folded == name for name, _ in sorted(commonest)}
        groups = {n: g for n, g in groups.items() if len(set(table.patients[g])) >= MIN_CASES}
    rest = ~np.any([missing, *groups.values()], axis=0)
    groups |= {OTHER: rest | groups.pop(OTHER, False), NOT_RECORDED: missing}
    return {name: cases for name, cases in groups.items() if cases.any()}


def _texts(metadata: Sequence[Mapping[str, object]], variable: str) -> list[str]:
    values = (each.get(variable) for each in metadata)
    texts = [
        f"{value:.15g}" if isinstance(value, float) else "" if value is None else str(value).strip()
        for value in values
    ]
    words = _INITIALS.get(variable.lower(), {})
    return [words.get(text.lower(), text) for text in texts]


def _numbers(texts: list[str]) -> Floats | None:
    try:
        values = np.array([text or math.nan for text in texts], dtype=np.float64)
    except ValueError:
        return None
    return None if np.isinf(values).any() else values


def _bands(values: Floats) -> dict[str, Booleans]:
    quartiles = np.nanpercentile(values, [25, 50, 75])
    digits = 1 - math.floor(math.log10(np.ptp(quartiles) or 1))
    edges = np.unique(quartiles.round(digits)).tolist()
    return {
        f"Under {edges[0]:g}": values < edges[0],
        **{f"{a:g} to under {b:g}": (values >= a) & (values < b) for a, b in pairwise(edges)},
        f"{edges[-1]:g} and over": values >= edges[-1],
    }
