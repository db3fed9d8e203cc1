"""Great ages are rare enough to identify someone."""

import re
from collections.abc import Mapping
from typing import Any

OLDEST_AGE = 90
"""In years. It stands for every greater age."""
_AGE = re.compile(r"age(?![a-z])", re.IGNORECASE)
_PER_YEAR = {"month": 12, "week": 52, "day": 365}


def oldest(key: str) -> int | None:
    """The greatest value that is shown under this key of a case's metadata, if it is an age."""
    if not _AGE.match(key):
        return None
    return OLDEST_AGE * next((n for unit, n in _PER_YEAR.items() if unit in key.lower()), 1)


def with_ages_capped(metadata: Mapping[str, Any]) -> dict[str, Any]:
    """A great age in words, such as `93 years`, cannot be capped and is left out."""
    capped = dict(metadata)
    for key, age in metadata.items():
        if age is None or not (most := oldest(key)):
            continue
        if not isinstance(age, str):
            capped[key] = min(age, float(most))
        elif any(int(number) > most for number in re.findall(r"\d+", age)):
            del capped[key]
    return capped
