"""Every URL and API route, as each role: who gets in, and what they are told."""

import re
from collections import defaultdict

from benchmarks.routes import all_routes
from tests.blinding import world
from tests.blinding.routes import ANYONE, API, MEMBERS, PAGES, UNGUARDED, Row
from tests.blinding.walking import Visitor, is_sent_to_sign_in, live_text
from tests.blinding.world import CANARIES

TABLE = PAGES | API
READINGS = {"marks", "own earlier marks"}
OF_THE_CASES = {"case id", "case name", "patient", "file name", "metadata"}
MAY_SEE = {
    # The way to the sign-in page repeats the address that was asked for.
    "anonymous": {"case id"},
    "outsider": set(),
    "administrator": set(),
    "blind": {"study"},
    "assisted": {"study", "model", "suggestion in hand", "value"},
    "adjudicator": {"study", "case id", "model", *READINGS},
    # The report describes the cohort by its metadata.
    "analyst": CANARIES.keys() - {"case name", "patient", "file name"},
    "manager": set(CANARIES),
    # They added the films and the team, but no page puts those beside a film that they read.
    "blind manager": {"study", "model", "reader's name", *OF_THE_CASES},
}
NAMES_THE_STUDY = {
    "studies:invitation": ANYONE,
    **dict.fromkeys(
        ["pacs:endpoints", "pacs:new_endpoint", "pacs:endpoint"], frozenset({"administrator"})
    ),
}


def test_every_route_and_every_method_of_the_api_has_its_row():
    routes = all_routes()
    assert {route.key for route in routes} == TABLE.keys() | UNGUARDED
    methods = {route.key: route.api_methods for route in routes if route.api_methods}
    assert methods == {key: set(row.admits) for key, row in API.items()}


def test_each_role_gets_in_where_it_may_and_learns_only_what_it_may(db):
    w = world.build()
    visitors = [Visitor(w, role) for role in MAY_SEE]
    faults, seen = [], defaultdict(set)
    # Reading comes first, since a deleted file does not come back with the database.
    for method in ("GET", "POST", "PUT", "PATCH", "DELETE"):
        for route in all_routes():
            row = Row({}) if route.key in UNGUARDED else TABLE[route.key]
            if method not in (route.api_methods or {"GET", "POST"}):
                continue
            for visitor in visitors:
                for query in (
                    row.queries if visitor.role in row.admits.get(method, ()) else row.queries[:1]
                ):
                    url = f"{visitor.path(route, **row.parts)}?{query}"
                    reply, contents = visitor.ask(route, method, url, row.body)
                    found = _canaries(contents)
                    seen[visitor.role] |= found
                    wrong = [
                        _wrong_status(route, row, method, visitor.role, reply),
                        *(f"leaks {name}" for name in found - _may_see(route, row, visitor.role)),
                        *(
                            f"{kind} has {live}"
                            for kind, text in contents
                            if (live := live_text(kind, text))
                        ),
                    ]
                    faults += [f"{method} {route.key} as {visitor.role}: {x}" for x in wrong if x]

    assert not faults, "\n".join(faults)
    # A canary that cannot be found where it belongs would prove nothing by its absence elsewhere.
    assert {role: seen[role] for role in MEMBERS} == {role: MAY_SEE[role] for role in MEMBERS}
    assert _other_tokens_that_open(visitors) == []


def _canaries(contents):
    text = "\n".join(text for _, text in contents)
    return {name for name, pattern in CANARIES.items() if re.search(pattern, text)}


def _may_see(route, row, role):
    if role == "blind manager" and row.as_reader:
        return MAY_SEE["blind"]
    return MAY_SEE[role] | ({"study"} if role in NAMES_THE_STUDY.get(route.key, ()) else set())


def _wrong_status(route, row, method, role, reply):
    status = reply.status_code
    if not row.admits:
        right = status < 500
    elif role in row.admits.get(method, ()):
        # A write with an empty form is refused for its content, which comes after access.
        right = not is_sent_to_sign_in(reply) and (
            status < 400 or (status == 400 and method != "GET")
        )
    elif method not in row.admits and (status == 405 or role in row.admits.get("GET", ())):
        right = status < 500
    elif role == "anonymous":
        right = status == 401 if route.api_methods else is_sent_to_sign_in(reply)
    elif role not in MEMBERS and "slug" in route.parts:
        right = status == 404
    else:
        right = status in (403, 404)
    return None if right else f"status {status}"


def _other_tokens_that_open(visitors):
    """Neither a colleague's assignment opens, nor one's own from an earlier round."""
    w, opened = visitors[0].world, []
    for route in all_routes():
        row = TABLE.get(route.key)
        if not row or not row.as_reader or "token" not in route.parts:
            continue
        for visitor in visitors:
            if own := w.earlier.get((visitor.role, w.case.pk)):
                for token in (own, w.turns["assisted"].token, w.turns["adjudicator"].token):
                    [method] = row.admits
                    reply, _ = visitor.ask(
                        route, method, visitor.path(route, token=token), row.body
                    )
                    if reply.status_code != 404:
                        opened.append((route.key, visitor.role, token))
    return opened
