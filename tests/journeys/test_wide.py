"""Every route that `benchmarks.wide` times, for its number of queries."""

import pytest

from benchmarks.wide import study, timing, visits

MOST_QUERIES = {"GET": 30, "POST": 70, "PUT": 30, "PATCH": 30, "DELETE": 30}


@pytest.mark.slow
def test_every_request_is_timed_and_takes_few_queries_at_any_size(db, settings, monkeypatch):
    settings.EMAIL_CONFIGURED = True
    settings.ALLOWED_HOSTS = ["localhost"]
    studies = [study.build("small", 100), study.build("large", 300)]
    assert list(timing.untimed(studies[0])) == []

    def count(visit, ids):
        with timing.prepared_request(visit, ids) as (send, queries):
            send()
        return len(queries)

    faults = []
    for pair in zip(*map(timing.all_visits, studies), strict=True):
        if (visit := pair[0]).weight == "light":
            small, large = map(count, pair, studies)
            if large > min(small + 1, MOST_QUERIES[visit.method]):
                faults.append(f"{visit.label}: {small} and {large} queries")
    assert not faults

    monkeypatch.setattr(visits, "visits", lambda ids: [])
    assert "POST sample-size/ is neither timed nor excused" in timing.untimed(studies[0])
