"""Pages that start after a key. With no count and no offset, the last is as quick as the first."""

from functools import cache
from typing import Any

from django.db.models import QuerySet
from rest_framework import serializers as s
from rest_framework.request import Request
from rest_framework.utils.urls import replace_query_param

from annotate.api.shapes import Id, Shape

USUAL_SIZE = 100
LARGEST_SIZE = 1000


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


def paginate(
    request: Request, rows: QuerySet[Any], key: str, *, after: int, limit: int
) -> dict[str, object]:
    found = list(rows.filter(**{f"{key}__gt": after}).order_by(key)[: limit + 1])
    following = None
    if len(found) > limit:
        last = getattr(found[limit - 1], key)
        following = replace_query_param(request.build_absolute_uri(), "after", last)
    return {"results": found[:limit], "next": following}
