"""Schemathesis against every operation, in this process and in a study that has something in it.

No job is run, and the study may use no PACS, so no request makes the site connect to anything.
"""

import os
from collections import Counter

import pytest
import requests
import schemathesis
from django.db import transaction
from hypothesis import HealthCheck, Phase, given, settings
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import response_schema_conformance

from annotate.rounds.queue import next_assignment
from tests.api.calling import Caller, ok, pixels, png
from tests.factories import TPLO_MARKS, make_member, make_reading, run_jobs

EXAMPLES = int(os.environ.get("FIDUCIAL_FUZZ_EXAMPLES", 4))


@pytest.fixture
def scene(study, reader):
    """Someone with every role, and what to put in paths so that requests get past a 404."""
    member = make_member(study, "manager", "reader", "adjudicator", "analyst")
    api = Caller(member)
    ok(api.upload("cases/", files=[png("a.png", pixels(shape=(1600, 700)) // 128)]))
    case = study.cases.get()
    reading = make_reading(reader, case)
    ok(
        api.post(
            "suggestions/", model="Outside", suggestions=[{"case": case.pk, "marks": TPLO_MARKS}]
        )
    )
    ok(api.post("unblind/"))
    run_jobs()
    ids = {"cases": case.pk, "members": reader.pk, "rounds": study.rounds.get().pk}
    ids |= {"readings": reading.pk, "jobs": study.jobs.first().pk}
    return (
        api,
        ids,
        {"slug": study.slug, "number": 1, "token": str(next_assignment(reader=member).token)},
    )


@pytest.mark.slow
def test_schemathesis_finds_no_server_error_and_no_reply_outside_the_schema(scene):
    api, ids, parts = scene
    api.client.raise_request_exception = False
    schema = schemathesis.openapi.from_dict(ok(api.get("/schema/")))
    statuses, faults = Counter(), {}

    def fuzz(operation, mode):
        @settings(
            max_examples=EXAMPLES, phases=[Phase.generate], suppress_health_check=list(HealthCheck)
        )
        @given(operation.as_strategy(generation_mode=mode))
        def ask(case):
            known = parts | {"id": ids.get(operation.path.split("/{id}")[0].split("/")[-1], 1)}
            case.path_parameters = {name: known[name] for name in case.path_parameters or {}}
            with transaction.atomic():
                reply = _send(api, case)
                transaction.set_rollback(True)
            statuses[reply.status_code // 100] += 1
            try:
                case.validate_response(
                    reply, checks=[not_a_server_error, response_schema_conformance]
                )
            except schemathesis.errors.FailureGroup as failure:
                faults[operation.label] = str(failure)

        ask()

    for result in schema.get_all_operations():
        operation = result.ok()
        fuzz(operation, schemathesis.GenerationMode.POSITIVE)
        if operation.body or operation.query:
            fuzz(operation, schemathesis.GenerationMode.NEGATIVE)

    assert not faults, "\n".join(faults.values())
    assert statuses[2] > 100, "Too few requests got past access and validation to prove anything."


def _send(api, case):
    request = requests.Request(**case.as_transport_kwargs(base_url="http://testserver")).prepare()
    kind = request.headers.get("Content-Type", "")
    reply = api.client.generic(request.method, request.path_url, request.body or b"", kind)
    headers = {name: [value] for name, value in reply.headers.items()}
    return schemathesis.Response(reply.status_code, headers, reply.getvalue(), request, 0, False)


ODD_VALUES = [None, True, -1, 0, 1, 1e308, 1e-308, 2**63, "", "nan", [], [[]], {}, {"a": None}]


def test_no_odd_value_inside_a_valid_request_crashes(scene):
    """Random bodies seldom get as far as the marks, so these start from ones that are accepted."""
    api, ids, parts = scene
    api.client.raise_request_exception = False
    case, turn = f"cases/{ids['cases']}/", f"assignments/{parts['token']}/"
    one = {"eminence": {"points": [[5, 5]]}}
    entry = {"case": ids["cases"], "marks": one, "values": {"tpa": 20}, "seconds": 1}
    aim = {"icc": 0.8, "readers": 3, "width": 0.2, "lowest_icc": 0.6, "power": 0.8}
    ruler = {"method": "ruler", "mark": {"points": [[0, 0], [30, 40]]}, "length_mm": 5}
    scale = {"spacing_mm": {"x": 0.1, "y": 0.1}, "error_mm": 1, "parameters": {}}
    accepted = [
        ("post", "/sample-size/", {"method": "precision", **aim}),
        ("post", "/sample-size/", {"method": "test", **aim}),
        ("post", "/measure/", {"protocol": "tplo", "marks": one, "answers": {}, **scale}),
        ("post", f"{turn}evaluate/", {"marks": one, "answers": {}}),
        ("post", f"{turn}draft/", {"revision": 0, "changes": {"marks.eminence": one["eminence"]}}),
        ("put", f"{case}calibration/", ruler),
        ("post", "suggestions/", {"model": "New", "suggestions": [entry]}),
        ("post", "rounds/", {"repeats": ids["rounds"], "subset_size": 1, "tolerance": 1}),
    ]
    for method, path, valid in accepted:
        for body in (valid, *_spoilt(valid)):
            with transaction.atomic():
                reply = getattr(api.client, method)(api.url(path), body, "application/json")
                transaction.set_rollback(True)
            assert reply.status_code < (300 if body is valid else 500), (path, body)


def _spoilt(value):
    """Copies of an object or a list, each with one odd value somewhere in it."""
    keys = value if isinstance(value, dict) else [0] if isinstance(value, list) else []
    for key in keys:
        for odd in (*ODD_VALUES, *_spoilt(value[key])):
            copy = value.copy()
            copy[key] = odd
            yield copy
