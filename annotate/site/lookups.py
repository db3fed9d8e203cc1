"""Looking up more values than one query can hold."""

from collections.abc import Collection, Iterator
from typing import Any, TypeVar

from django.db.models import QuerySet

Row = TypeVar("Row")
VALUES_PER_QUERY = 900


def rows_with(rows: QuerySet[Any, Row], field: str, values: Collection[object]) -> Iterator[Row]:
    """The rows whose `field` is one of `values`."""
    wanted = list(dict.fromkeys(values))
    for start in range(0, len(wanted), VALUES_PER_QUERY):
        yield from rows.filter(**{f"{field}__in": wanted[start : start + VALUES_PER_QUERY]})
