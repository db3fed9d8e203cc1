"""The part of `benchmarks.rounds` that runs inside a site."""

import time
from collections.abc import Callable
from datetime import timedelta
from functools import partial
from statistics import median

from django.db import connection
from django.db.models import Model
from django.test import Client
from django.urls import reverse
from django.utils import timezone

from annotate.accounts.models import User
from annotate.analysis.models import Consensus
from annotate.cases.models import Case
from annotate.learning.models import ModelVersion, Suggestion
from annotate.rounds.models import Assignment, Round
from annotate.rounds.planning import create_round
from annotate.rounds.queue import next_assignment
from annotate.rounds.turns import finish_assignment
from annotate.site.schema import prepare_database
from annotate.studies.blinding import is_blinded
from annotate.studies.creation import create_study
from annotate.studies.models import Member, Role
from annotate.studies.team import add_member
from morphometry.protocols import builtin_source

READERS = 10
PAGES = [
    *("studies:overview", "studies:team", "studies:audit", "rounds:list"),
    *("rounds:progress", "rounds:screening", "rounds:adjudication"),
    *("reading:room", "reading:history"),
]


def measure(cases: int) -> None:
    prepare_database()
    study = create_study(name="Large", protocol_source=builtin_source("tplo"), owner=None)
    users = [User.objects.create_user(f"reader_{n}") for n in range(READERS)]
    manager, *readers = [add_member(study=study, user=user, roles=list(Role)) for user in users]
    Case.objects.bulk_create(
        Case(study=study, name=str(n), patient_key=str(n), width=1000, height=1600)
        for n in range(cases)
    )
    first = study.rounds.get()
    _queue("everyone reads everything, at the start", manager)

    mark_read(first, readers[:2], "id % 100 < 90")
    study.rounds.update(readers_per_case=2)
    _queue("two readers a case, balanced, 90% read", readers[2])

    model = ModelVersion.objects.create(study=study, number=1, kind="quick", is_current=True)
    marks = {"eminence": {"points": [[1, 1]]}}
    one_for_each_case(Suggestion(model_version=model, marks=marks), usefulness="100 - id % 100")
    study.rounds.update(mode="assisted", blind_share=0.1)
    _queue("assisted, the most useful 90% read", readers[3])
    timed("is a campaign's manager blinded", partial(is_blinded, manager))

    study.rounds.update(mode="blind", readers_per_case=None)
    Assignment.objects.filter(finished_at__gt=timezone.now() - timedelta(days=1)).delete()
    mark_read(first, readers[:2], "id % 100 >= 90")
    mark_read(first, [manager, *readers[2:]], "id > 0")
    agreed = Consensus(basis="blind", preferred=True, marks=marks, provenance={})
    one_for_each_case(agreed, disagreement="id % 997")
    print(f"With {Assignment.objects.count():,} assignments:")
    timed("is a manager who has finished blinded", partial(is_blinded, manager))
    _pages(manager)
    create_round(study=study, actor=None, repeats=first, washout_days=28)
    print("With a repeat round:")
    _queue("after the wash-out", manager)
    _pages(manager)
    study.rounds.update(washout_days=90)
    manager.assignments.filter(state=Assignment.State.OPEN).delete()
    print("In the wash-out:")
    _pages(manager, ["reading:room"])


def _queue(situation: str, reader: Member) -> None:
    def turn() -> None:
        assignment = next_assignment(reader=reader)
        assert assignment
        finish_assignment(assignment)

    timed(f"next case, first: {situation}", turn, repeats=1)
    timed("next case, later", turn, repeats=50)


def _pages(member: Member, names: list[str] = PAGES) -> None:
    assert member.user
    client = Client(headers={"host": "localhost"})
    client.force_login(member.user)

    def get(url: str) -> None:
        assert client.get(url).status_code == 200

    for name in names:
        timed(name, partial(get, reverse(name, args=[member.study.slug])))


def timed(label: str, action: Callable[[], object], repeats: int = 3) -> None:
    walls, cpus = [], []
    for _ in range(repeats):
        wall, cpu = time.perf_counter(), time.process_time()
        action()
        walls.append(time.perf_counter() - wall)
        cpus.append(time.process_time() - cpu)
    print(f"{1000 * median(walls):7.1f} ms {1000 * median(cpus):7.1f} ms of own CPU  {label}")


def mark_read(round_: Round, readers: list[Member], where: str) -> None:
    then = timezone.now() - timedelta(days=30)
    for reader in readers:
        turn = Assignment(round=round_, reader=reader, mode="blind", state="submitted")
        turn.created_at = turn.finished_at = then
        token = "gen_random_uuid()" if connection.vendor == "postgresql" else "hex(randomblob(16))"
        one_for_each_case(turn, where, token=token)


def one_for_each_case(row: Model, where: str = "id > 0", **expressions: str) -> None:
    """Copy a row inside the database, which is twenty times as quick as `bulk_create`."""
    expressions["case_id"] = "id"
    fields = [field for field in row._meta.concrete_fields if not field.primary_key]
    constants = [field for field in fields if field.column not in expressions]
    names = [*(str(field.column) for field in constants), *expressions]
    columns = ", ".join(map(connection.ops.quote_name, names))
    values = [f.get_db_prep_save(f.pre_save(row, add=True), connection) for f in constants]
    selection = f"{', '.join(expressions.values())} FROM cases_case WHERE {where}"
    with connection.cursor() as cursor:
        cursor.execute(
            f"INSERT INTO {row._meta.db_table} ({columns})"
            f" SELECT {'%s, ' * len(values)}{selection.replace('%', '%%')}",
            values,
        )
        if connection.vendor == "postgresql":
            cursor.execute("VACUUM ANALYZE")
