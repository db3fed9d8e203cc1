"""The part of `benchmarks.api` that runs inside a site."""

from functools import partial

from django.db import connection
from django.test import Client

from annotate.accounts.models import User
from annotate.analysis.models import Consensus
from annotate.api.tokens import create_token
from annotate.cases.models import Case
from annotate.protocols.models import ProtocolVersion
from annotate.reading.models import Reading
from annotate.site.schema import prepare_database
from annotate.studies.creation import create_study
from annotate.studies.team import reader_from_file
from benchmarks.rounds_inside import READERS, mark_read, one_for_each_case, timed
from morphometry.protocols import builtin_source


def measure(cases: int) -> None:
    prepare_database()
    user = User.objects.create_user("manager")
    source = builtin_source("tplo")
    study = create_study(name="Large", protocol_source=source, owner=user, owner_reads=False)
    Case.objects.bulk_create(
        Case(study=study, name=str(n), patient_key=str(n), width=1000, height=1600)
        for n in range(cases)
    )
    readers = [reader_from_file(study, f"reader_{n}") for n in range(READERS)]
    mark_read(study.rounds.get(), readers, "id > 0")
    marks = {entry.key: {"points": [[1.5, 2.5]]} for entry in study.protocol.inputs}
    for reader in readers:
        reading = Reading(marks=marks, protocol_version=study.protocol_version)
        _one_for_each_assignment(reading, reader.pk)
    agreed = Consensus(basis="blind", preferred=True, marks=marks, provenance={})
    one_for_each_case(agreed, disagreement="id % 997")

    secret = create_token(user=user, name="Benchmark")[1]
    client = Client(headers={"host": "localhost", "authorization": f"Bearer {secret}"})

    def get(path: str) -> None:
        assert client.get(f"/api/v1/studies/large/{path}").status_code == 200

    readings = Reading.objects.count()
    print(f"With {readings:,} readings:")
    for path in (
        *("readings/", f"readings/?after={readings - 150}", "readings/?limit=1000"),
        *(f"readings/?reader={readers[-1].pk}", f"readings/?case={cases}"),
        *("readings/?mode=assisted", "consensus/", f"consensus/?after={cases - 150}"),
        *("cases/", f"cases/?after={cases - 150}", "adjudication/", "progress/"),
    ):
        timed(path, partial(get, path))
    first = study.protocol_version
    study.protocol_version = ProtocolVersion.objects.create(source=source, number=2, previous=first)
    study.save()
    timed("readings/, under a second version of the protocol", partial(get, "readings/"))


def _one_for_each_assignment(reading: Reading, reader: int) -> None:
    fields = [f for f in Reading._meta.concrete_fields if f.name not in ("id", "assignment")]
    columns = ", ".join(connection.ops.quote_name(str(field.column)) for field in fields)
    values = [f.get_db_prep_save(f.pre_save(reading, add=True), connection) for f in fields]
    with connection.cursor() as cursor:
        cursor.execute(
            f"INSERT INTO reading_reading ({columns}, assignment_id)"
            f" SELECT {'%s, ' * len(values)}id FROM rounds_assignment WHERE reader_id = %s",
            [*values, reader],
        )
        if connection.vendor == "postgresql":
            cursor.execute("VACUUM ANALYZE")
