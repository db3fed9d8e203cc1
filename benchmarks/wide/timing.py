"""Making the requests and running the commands, and printing what they took."""

import json
import os
import re
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from http.cookies import SimpleCookie
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import psutil
from django.conf import settings
from django.contrib import messages
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import get_commands
from django.db import connection, transaction
from django.test import Client, override_settings

from annotate.api.tokens import create_token
from annotate.rounds.queue import forget_decks
from annotate.site.schema import prepare_database
from annotate.studies.models import Member, Study
from benchmarks.routes import Route, all_routes
from benchmarks.site import Site
from benchmarks.wide import commands, study, visits
from benchmarks.wide.visits import Visit, Weight

REQUEST_LIMIT_MS, COMMAND_LIMIT_MS = 300, 1000
REPEATS = 3
Ids = dict[str, Any]
# One for all, as each loads the middleware anew.
_client = Client(headers={"host": "localhost", "accept-encoding": "gzip"})


class Cost(NamedTuple):
    wall_ms: float
    cpu_ms: float
    queries: int | None = None


class Row(NamedTuple):
    label: str
    limit_ms: int | None
    small: Cost
    large: Cost

    @property
    def slowest_ms(self) -> float:
        return max(self.small.wall_ms, self.large.wall_ms)

    @property
    def is_over(self) -> bool:
        return self.limit_ms is not None and self.slowest_ms > self.limit_ms


class Task(NamedTuple):
    label: str
    weight: Weight
    limit_ms: int
    measure: Callable[[], Cost]


# Reminders are refused without e-mail. They are sent by a job, and no worker runs.
@override_settings(EMAIL_CONFIGURED=True)
def run(site: Site, *, cases: int, only: str, long: bool) -> bool:
    """Whether everything was timed, and within its limit."""
    prepare_database()
    studies = [_seeded("small", study.CASES), _seeded(f"large-{cases}", cases)]
    rows, faults = [], list(untimed(studies[0]))
    with TemporaryDirectory() as folder:
        tasks = [[*_requests(ids), *_commands(site, ids, Path(folder))] for ids in studies]
        for small, large in zip(*tasks, strict=True):
            if re.search(only, small.label) and (long or small.weight != "whole study"):
                limit = small.limit_ms if small.weight == "light" else None
                try:
                    rows.append(Row(small.label, limit, small.measure(), large.measure()))
                except Exception as error:
                    faults.append(f"{small.label} failed: {error!r:.400}")
    _print(rows)
    print(*faults, sep="\n", file=sys.stderr)
    return not faults and not any(row.is_over for row in rows)


def untimed(ids: Ids) -> Iterator[str]:
    """A page without a row gets a GET, so one that wants more fails when it is asked."""
    asked = {(visit.method, visit.route) for visit in all_visits(ids)}
    for route in _routes().values():
        for method in route.api_methods:
            if (method, route.key) not in asked:
                yield f"{method} {route.key} is neither timed nor excused"
    with TemporaryDirectory() as folder:
        called = {call.arguments[0] for call in commands.calls(ids["slug"], Path(folder))}
    for name, app in get_commands().items():
        if app.startswith("annotate.") and name not in {*called, *commands.EXCUSED}:
            yield f"fiducial {name} is neither timed nor excused"


def _seeded(slug: str, cases: int) -> Ids:
    file = settings.HOME / f"{slug}.json"
    if not Study.objects.filter(slug=slug).exists():
        began = time.perf_counter()
        file.write_text(json.dumps(study.build(slug, cases)))
        print(f"Made {cases:,} cases in {time.perf_counter() - began:.0f} s", file=sys.stderr)
    ids: Ids = json.loads(file.read_text())
    return ids


@cache
def _routes() -> dict[str, Route]:
    excused = re.compile("|".join(visits.EXCUSED))
    return {route.key: route for route in all_routes() if not excused.match(route.key)}


def all_visits(ids: Ids) -> list[Visit]:
    listed = visits.visits(ids)
    endpoints = {key for key, route in _routes().items() if "GET" in route.api_methods}
    pages = {key for key, route in _routes().items() if not route.api_methods}
    pages -= {visit.route for visit in listed} - visits.FORMS
    unasked = (endpoints | pages) - {visit.route for visit in listed if visit.method == "GET"}
    return [*map(visits.get, sorted(unasked)), *listed]


def _requests(ids: Ids) -> Iterator[Task]:
    for visit in all_visits(ids):
        yield Task(visit.label, visit.weight, REQUEST_LIMIT_MS, partial(_time_request, visit, ids))


def _commands(site: Site, ids: Ids, folder: Path) -> Iterator[Task]:
    for call in commands.calls(ids["slug"], folder):
        measure = partial(_time_command, site, call.arguments)
        yield Task(call.label, call.weight, COMMAND_LIMIT_MS, measure)


def _time_command(site: Site, arguments: list[object]) -> Cost:
    wall, cpu = time.perf_counter(), sum(os.times()[2:4])
    site.command(*arguments)
    return Cost(1000 * (time.perf_counter() - wall), 1000 * (sum(os.times()[2:4]) - cpu))


def _time_request(visit: Visit, ids: Ids) -> Cost:
    costs = []
    for _ in range(1 if visit.weight == "whole study" else REPEATS):
        with prepared_request(visit, ids) as (send, queries):
            wall, cpu = time.perf_counter(), _cpu_seconds()
            send()
            costs.append((time.perf_counter() - wall, _cpu_seconds() - cpu))
    walls, cpus = zip(*costs, strict=True)
    return Cost(1000 * median(walls), 1000 * median(cpus), len(queries))


@contextmanager
def prepared_request(visit: Visit, ids: Ids) -> Iterator[tuple[Callable[[], None], list[Any]]]:
    """A function that makes the request, and the queries that it has made. Nothing is kept."""
    queries = []

    def note(execute: Callable[..., Any], *arguments: Any) -> Any:
        queries.append(arguments[:2])
        return execute(*arguments)

    send, first = _sender(visit, ids), visit.after and _sender(visit.after, ids)
    forget_decks()
    with transaction.atomic():
        if first:
            first()
        with connection.execute_wrapper(note):
            yield send, queries
        transaction.set_rollback(True)


def _sender(visit: Visit, ids: Ids) -> Callable[[], None]:
    route = _routes()[visit.route]
    session, token = _credentials(ids.get(visit.who))
    data = {k: SimpleUploadedFile(*v) if type(v) is tuple else v for k, v in visit.data.items()}
    options: dict[str, Any] = {"data": data, "headers": token if route.api_methods else {}}
    if visit.method != "GET" and (visit.as_json or (route.api_methods and not route.takes_files)):
        options["content_type"] = "application/json"
    path = _path(route, ids, visit.parts)

    def send() -> None:
        _client.cookies = SimpleCookie(session)
        _check(getattr(_client, visit.method.lower())(path, **options), visit)

    return send


@cache
def _credentials(member: int | None) -> tuple[dict[str, str], dict[str, str]]:
    """A browser's cookies, and a script's headers."""
    user = member and Member.objects.get(pk=member).user
    if not user:
        return {}, {}
    client = Client()
    client.force_login(user)
    secret = create_token(user=user, name="Benchmark")[1]
    return {"sessionid": client.cookies["sessionid"].value}, {"authorization": f"Bearer {secret}"}


def _path(route: Route, ids: Ids, chosen: dict[str, Any]) -> str:
    parts = visits.USUAL_PARTS | chosen
    for word, part in re.findall(r"(\w+)/%\((\w+)\)", route.template):
        if part not in parts:
            parts[part] = ids[visits.IDS.get(word, word)]
    return "/" + route.template % parts


def _check(reply: Any, visit: Visit) -> None:
    """Read the reply to its end. A refusal would be quick, and must not pass for the work."""
    last = b""
    for chunk in reply:
        last = chunk
    form = (getattr(reply, "context_data", None) or {}).get("form")
    told = messages.get_messages(reply.wsgi_request)
    refusals = [
        *(str(m) for m in told if m.level == messages.ERROR),
        *(form.errors if form else ()),
    ]
    sent_away = reply.status_code == 302 and (
        visit.method == "GET" or reply.url.startswith("/accounts/login/")
    )
    if reply.status_code >= 400 or refusals or sent_away or last.startswith(b'{"error"'):
        raise RuntimeError(reply.status_code, refusals or last[:200])


def _cpu_seconds() -> float:
    local = connection.vendor == "postgresql" and connection.settings_dict["HOST"] == "127.0.0.1"
    server = psutil.Process(connection.connection.info.backend_pid).cpu_times() if local else ()
    return time.process_time() + sum(server[:2])


def _print(rows: list[Row]) -> None:
    """Worst first: what is over its limit, then what is nearest to it."""
    print(f"{'small study':>22}{'large study':>27}")
    print(f"{'     ms     CPU queries  ' * 2} ratio")
    for row in sorted(rows, key=lambda r: -r.slowest_ms / (r.limit_ms or 1e12)):
        costs = (
            f"{cost.wall_ms:7.0f} {cost.cpu_ms:7.0f} {cost.queries or '':7}  "
            for cost in (row.small, row.large)
        )
        verdict = "  OVER" if row.is_over else "" if row.limit_ms else "  (no limit)"
        print(f"{''.join(costs)}{row.large.wall_ms / row.small.wall_ms:6.1f}  {row.label}{verdict}")
    over = sum(row.is_over for row in rows)
    print(f"{len(rows)} timed on {connection.vendor}, {over} over the limit")
