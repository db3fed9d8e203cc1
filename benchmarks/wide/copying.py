"""Making a study many times as large, inside the database."""

from django.core.management.color import no_style
from django.db import connection, transaction
from django.db.models import Field, Max, Min, Model, QuerySet

from annotate.analysis.models import Consensus, Measurements
from annotate.learning.models import Suggestion
from annotate.reading.models import Reading
from annotate.rounds.models import Assignment
from annotate.studies.models import Study

UNIQUE_TEXTS = ("name", "patient_key", "pixel_digest", "file_digest")


def multiply(study: Study, times: int) -> None:
    """Repeat the newest study's cases, with all that belongs to them, and its audit log.

    Copy n of a row has the id `n * span` further on, and so have the rows that it points to.
    """
    cases = study.cases.all()
    tables: list[QuerySet[Model]] = [
        cases,
        Suggestion.objects.filter(case__in=cases),
        Assignment.objects.filter(case__in=cases),
        Reading.objects.filter(assignment__case__in=cases),
        Measurements.objects.filter(reading__assignment__case__in=cases),
        Consensus.objects.filter(case__in=cases),
        study.audit_events.all(),
    ]
    ids = {rows.model: rows.aggregate(first=Min("pk"), last=Max("pk")) for rows in tables}
    spans = {model: ends["last"] - ends["first"] + 1 for model, ends in ids.items()}
    postgresql = connection.vendor == "postgresql"
    with connection.constraint_checks_disabled(), connection.cursor() as cursor:
        with transaction.atomic():
            if postgresql:
                # Checking each copy's foreign keys would take longer than all the rest.
                cursor.execute("SET LOCAL session_replication_role = replica")
            for model, ends in ids.items():
                cursor.execute(_copying(model, spans), [times - 1, ends["first"], ends["last"]])
            for statement in connection.ops.sequence_reset_sql(no_style(), list(ids)):
                cursor.execute(statement)
        if postgresql:
            # As autovacuum would have by the time that a study is this large.
            cursor.execute("ANALYZE" if connection.in_atomic_block else "VACUUM ANALYZE")


def _copying(model: type[Model], spans: dict[type[Model], int]) -> str:
    meta, quote = model._meta, connection.ops.quote_name
    values = {quote(str(field.column)): _value(field, spans) for field in meta.concrete_fields}
    return (
        f"INSERT INTO {meta.db_table} ({', '.join(values)})"
        " WITH RECURSIVE copies(n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM copies WHERE n < %s)"
        f" SELECT {', '.join(values.values())} FROM copies CROSS JOIN {meta.db_table}"
        f" WHERE n > 0 AND {meta.pk.column} BETWEEN %s AND %s ORDER BY n, {meta.pk.column}"
    )


def _value(field: "Field[object, object]", spans: dict[type[Model], int]) -> str:
    column = connection.ops.quote_name(str(field.column))
    target = field.related_model or (field.model if field.primary_key else None)
    if target in spans:
        return f"{column} + n * {spans[target]}"
    if field.name in UNIQUE_TEXTS:
        return f"n || '-' || substr({column}, 1, 56)"
    if field.name == "token":
        # In order, as random ones would take far longer to index.
        pk = f"id + n * {spans[field.model]}"
        if connection.vendor == "postgresql":
            return f"lpad(to_hex({pk}), 32, '0')::uuid"
        return f"printf('%%032x', {pk})"
    return column
