import pytest
from django.db import OperationalError

from annotate.api.v1 import studies
from tests.api.calling import ok, refusal
from tests.factories import make_case


@pytest.mark.parametrize(
    ("method", "path", "expected"),
    [
        ("get", "/nothing/", (404, "not_found")),
        ("post", "/studies", (404, "not_found")),
        ("get", "/studies/nothing/", (404, "not_found")),
        ("get", f"cases/{10**30}/", (404, "not_found")),
        ("delete", "cases/", (405, "wrong_method")),
        ("post", "cases/", (415, "wrong_media_type")),
        ("post", "assignments/next/", (403, "forbidden")),
        ("post", "unlock/", (400, "refused")),
        ("post", "invitations/", (400, "invalid")),
    ],
)
def test_every_error_has_one_shape(api, method, path, expected):
    body = {} if method == "get" else {"unexpected": 1}
    assert refusal(api.send(method, path, **body)) == expected


@pytest.mark.parametrize(
    ("error", "expected"),
    [
        (ZeroDivisionError("secret"), (500, "server_error")),
        (OperationalError(), (503, "unavailable")),
    ],
)
def test_a_crash_has_it_too(api, monkeypatch, error, expected):
    def crash(**_):
        raise error

    monkeypatch.setattr(studies.upkeep, "lock_study", crash)
    api.client.raise_request_exception = False
    reply = api.post("lock/")
    assert refusal(reply) == expected
    assert "secret" not in reply.text


@pytest.mark.parametrize(
    "body",
    ["{", "[]", "null", '{"name": NaN}', r'{"name": "\u0000"}', r'{"name": "\ud800"}', "[" * 10**5],
    ids=range(7),
)
def test_json_that_cannot_be_stored_is_refused(api, body):
    reply = api.client.patch(api.url(""), body, content_type="application/json")
    assert refusal(reply) == (400, "invalid")


def test_a_body_past_the_limit_is_refused(api, settings):
    settings.DATA_UPLOAD_MAX_MEMORY_SIZE = 100
    assert refusal(api.send("patch", "", name="x" * 150)) == (413, "too_large")


def test_a_mistyped_name_is_refused_and_not_ignored(api):
    assert "washout" in api.post("rounds/", washout=28).json()["fields"]
    assert "raeder" in api.get("readings/", raeder=1).json()["fields"]
    assert len(ok(api.get("rounds/"))["results"]) == 1


def test_a_fault_in_a_long_list_is_named_by_its_place(api, study):
    good = {"case": make_case(study).pk, "reader": "a"}
    reply = api.post("imports/readings/", readings=[good, good | {"round": 0}])
    assert list(reply.json()["fields"]) == ["readings.1.round"]
