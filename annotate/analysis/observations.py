"""Stored readings as the plain observations that `morphometry.agreement` works on."""

from collections.abc import Mapping, Sequence
from typing import Any

from annotate.rounds.models import Round
from morphometry.agreement.derivation import Observation, Role
from morphometry.formats.records import Value

READING_FIELDS = (
    *("pk", "marks", "answers", "values", "seconds"),
    *("assignment__case", "assignment__reader", "assignment__mode"),
    *("assignment__round__purpose", "assignment__round__number"),
)
_ROLES: dict[str, Role] = {
    Round.Purpose.ADJUDICATION: "adjudicated",
    Round.Purpose.CONCORDANCE: "concordance",
}


def observation_of(row: Mapping[str, Any], source: str) -> Observation:
    """From a row of `READING_FIELDS`."""
    return Observation(
        source=source,
        role=_ROLES.get(row["assignment__round__purpose"], row["assignment__mode"]),
        marks=row["marks"],
        answers=row["answers"],
        given=given_values(row["values"]),
        round=row["assignment__round__number"],
        seconds=row["seconds"],
    )


def given_values(stored: Mapping[str, Sequence[Any]]) -> dict[str, Value]:
    return {key: Value(*value) for key, value in stored.items()}
