"""Each prepared query is held to the plain queryset that it stands for."""

import pytest
from django.db.models import Exists, F, OuterRef
from django.db.models.functions import Coalesce
from django.utils import timezone

from annotate.cases.models import Case
from annotate.rounds.models import Assignment
from annotate.site.prepared import prepared, prepared_update
from tests.factories import make_assignment, make_case, make_member


@pytest.fixture
def turns(study):
    case = make_case(study, metadata={"side": "left"})
    return [make_assignment(make_member(study), case) for _ in range(2)]


def test_rows_come_with_their_relations_and_types(turns, django_assert_num_queries):
    find = prepared(
        lambda token, now: Assignment.objects.select_related("case").filter(
            token=token, created_at__lte=now
        )
    )
    for turn in turns:
        with django_assert_num_queries(1):
            [found] = find(turn.token, timezone.now())
            assert (found, found.token, found.created_at) == (turn, turn.token, turn.created_at)
            assert found.case.metadata == {"side": "left"}
    assert find.first(turns[1].token, turns[0].created_at) is None


@pytest.mark.parametrize(
    "shape", [lambda q: q.values("pk", "metadata"), lambda q: q.values_list("metadata", "pk")]
)
def test_a_parameter_can_be_in_a_subquery_and_used_twice(turns, shape):
    def build(reader):
        own = Assignment.objects.filter(case=OuterRef("pk"), reader=reader)
        return shape(Case.objects.filter(Exists(own), assignments__reader=reader))

    query = prepared(build)
    assert query(turns[0].reader_id) == list(build(turns[0].reader_id)) != []
    assert query(-1) == []


def test_text_stays_text(turns):
    assert prepared(lambda name: Case.objects.filter(name=name))("' OR 1=1 --%s") == []


def test_an_update_changes_only_its_rows(turns):
    @prepared_update
    def open_once(pk, now, flag):
        opened_at = Coalesce(F("opened_at"), now, output_field=Assignment.opened_at.field)
        return Assignment.objects.filter(pk=pk), {"opened_at": opened_at, "flag": flag}

    first = timezone.now()
    assert open_once(turns[0].pk, first, "a") == open_once(turns[0].pk, timezone.now(), "b") == 1
    rows = Assignment.objects.order_by("pk").values_list("opened_at", "flag")
    assert list(rows) == [(first, "b"), (None, "")]
