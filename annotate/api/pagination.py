"""Pages that start after a key. With no count and no offset, the last is as quick as the first."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

from django.db.models import F, QuerySet
from rest_framework import serializers as s
from rest_framework.request import Request
from rest_framework.utils.urls import replace_query_param

from annotate.api.shapes import Id, Shape

USUAL_SIZE = 100
LARGEST_SIZE = 1000
MOST_SIFTED = 10_000


class Paging(Shape):
    after = Id(min_value=0, default=0, help_text="Where the page starts; `next` fills it in.")
    limit = s.IntegerField(min_value=1, max_value=LARGEST_SIZE, default=USUAL_SIZE)


@cache
def page_of(item: type[s.Serializer[Any]]) -> type[Shape]:
    fields = {
        "results": item(many=True),
        "next": s.CharField(allow_null=True, help_text="The next page's URL; null on the last."),
    }
    return type(f"{item.__name__}Page", (Shape,), fields)


@dataclass(frozen=True)
class Sifted:
    """Rows whose test is too slow to make on all of them before they are sorted."""

    rows: QuerySet[Any]
    candidates: Callable[[int, int], list[int]]
    """From `after` and a number, that many ids in order, with none of the rows' left out."""

    def first(self, count: int, after: int) -> list[Any]:
        found: list[Any] = []
        size = count
        while len(found) < count:
            ids = self.candidates(after, size)
            found += self.rows.filter(pk__in=ids).order_by("pk")[: count - len(found)]
            if len(ids) < size:
                break
            after, size = ids[-1], min(2 * size, MOST_SIFTED)
        return found


def ids_after(rows: QuerySet[Any], after: int, count: int, joined: str = "pk") -> list[int]:
    """Found by the rows' own filters, and only then sorted.

    A planner would rather walk the ids and hope to stop early. It cannot, if their order seems to
    depend on another number, which is a field of the table that is `joined`, if one is.
    """
    ids = rows.alias(place=F("pk") + 0 * F(joined)).filter(place__gt=after).order_by("place")
    return list(ids.values_list("pk", flat=True)[:count])


def paginate(
    request: Request, rows: QuerySet[Any] | Sifted, key: str, *, after: int, limit: int
) -> dict[str, object]:
    if isinstance(rows, Sifted):
        found = rows.first(limit + 1, after)
    else:
        found = list(rows.filter(**{f"{key}__gt": after}).order_by(key)[: limit + 1])
    following = None
    if len(found) > limit:
        last = getattr(found[limit - 1], key)
        following = replace_query_param(request.build_absolute_uri(), "after", last)
    return {"results": found[:limit], "next": following}
