import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from annotate.analysis.refresh import schedule_refresh
from annotate.api.v1 import results
from tests.api.calling import ok
from tests.factories import make_case, make_member, make_reading, make_study, run_jobs


@pytest.fixture
def readings(study, reader):
    elsewhere = make_study()
    make_reading(make_member(elsewhere), make_case(elsewhere))
    made = [make_reading(reader, make_case(study)) for _ in range(7)]
    schedule_refresh(study)
    run_jobs()
    return made


@pytest.mark.parametrize(
    ("path", "key"), [("readings/", "case"), ("consensus/", "case"), ("cases/", "id")]
)
def test_pages_hold_each_of_the_studys_rows_once(api, readings, path, key):
    found, url = [], f"{path}?limit=3"
    while url:
        page = ok(api.get(url))
        found, url = [*found, [row[key] for row in page["results"]]], page["next"]
    cases = [reading.assignment.case_id for reading in readings]
    assert found == [cases[:3], cases[3:6], cases[6:]]


def test_the_largest_page_can_be_had(api, study):
    cases = [make_case(study).pk for _ in range(100)]
    entries = [
        {"case": pk, "reader": r, "values": {"tpa": 20}} for pk in cases for r in "abcdefghijk"
    ]
    ok(api.post("imports/readings/", readings=entries))
    page = ok(api.get("readings/", limit=1000))
    assert (len(page["results"]), len(ok(api.get(page["next"]))["results"])) == (1000, 100)


def test_filters_narrow_the_readings(api, readings, study):
    other, case = make_member(study), readings[0].assignment.case
    own = make_reading(other, case, mode="assisted", round=2)
    for query in ({"reader": other.pk}, {"mode": "assisted"}, {"round": own.assignment.round_id}):
        assert [row["id"] for row in ok(api.get("readings/", **query))["results"]] == [own.pk]
    assert len(ok(api.get("readings/", case=case.pk))["results"]) == 2


@pytest.mark.parametrize("nearby", [0, 2, 1000])
def test_pages_are_whole_and_in_order_however_far_apart_the_readings_lie(
    api, study, readings, monkeypatch, nearby
):
    monkeypatch.setattr(results, "NEARBY", nearby)
    other, cases = make_member(study), [reading.assignment.case for reading in readings]
    own = [make_reading(other, case) for case in cases]
    study.cases.filter(pk__in=[case.pk for case in cases[1:5]]).update(exclusion_reason="Blurred")

    first = ok(api.get("readings/", reader=other.pk, limit=2))
    last = ok(api.get(first["next"]))

    pages = [[row["id"] for row in page["results"]] for page in (first, last)]
    assert (pages, last["next"]) == ([[own[0].pk, own[5].pk], [own[6].pk]], None)


def test_a_longer_page_takes_no_more_queries_and_none_counts_or_skips(api, readings):
    def queries(limit):
        with CaptureQueriesContext(connection) as captured:
            ok(api.get("readings/", limit=limit, after=readings[0].pk))
        return [query["sql"] for query in captured]

    queries(1)
    assert len(queries(1)) == len(queries(6))
    assert not [sql for sql in queries(6) if "OFFSET" in sql or "COUNT(" in sql]


@pytest.mark.skipif(connection.vendor != "sqlite", reason="PostgreSQL plans by the table's size")
@pytest.mark.parametrize("path", ["readings/", "consensus/", "cases/"])
@pytest.mark.parametrize("edit", ["", "# A second version"])
def test_a_page_comes_off_an_index_without_sorting(api, readings, path, edit):
    ok(api.send("put", "protocol/", yaml=api.study.protocol_version.source + edit))
    with CaptureQueriesContext(connection) as captured:
        assert len(ok(api.get(path))["results"]) == len(readings)
    sql = next(query["sql"] for query in captured if "LIMIT 101" in query["sql"])
    plan = str(connection.cursor().execute(f"EXPLAIN QUERY PLAN {sql}").fetchall())
    assert "TEMP B-TREE" not in plan
