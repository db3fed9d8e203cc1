"""Rows to and from a form that does not depend on the database."""

from base64 import b64encode
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from typing import IO, Any

import orjson
from django.apps.registry import Apps
from django.db import connection, transaction
from django.db.models import JSONField, Model, TextField
from django.db.models.functions import Cast

from annotate.site.backup.manifest import Table

BATCH = 2000
# Whoever was signed in signs in again: an old backup must not revive a session that has ended.
LEFT_OUT = {"django_session"}


def models_by_table(apps: Apps) -> dict[str, type[Model]]:
    return {
        model._meta.db_table: model
        for model in apps.get_models(include_auto_created=True)
        if model._meta.managed and not model._meta.proxy and model._meta.db_table not in LEFT_OUT
    }


@contextmanager
def snapshot() -> Iterator[None]:
    """Every query inside sees the database as it was at one instant, and blocks no writer."""
    if connection.in_atomic_block:
        # The caller's transaction has already settled what is seen.
        yield
        return
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            with transaction.atomic():
                cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
                cursor.execute("SELECT 1")
                yield
            return
        # `atomic` would take the write lock.
        cursor.execute("BEGIN DEFERRED")
        try:
            cursor.execute("SELECT count(*) FROM django_migrations")
            yield
        finally:
            cursor.execute("ROLLBACK")


def dump_table(model: type[Model], out: IO[bytes]) -> Table:
    fields = model._meta.local_concrete_fields
    # JSON goes as text: parsing it only to write it again would take most of the time.
    selected = [
        Cast(f.name, TextField()) if isinstance(f, JSONField) else f.attname for f in fields
    ]
    rows = model._base_manager.order_by("pk").values_list(*selected).iterator(BATCH)
    count = 0
    for batch in _batches(rows):
        out.write(b"".join(orjson.dumps(row, default=_as_text) + b"\n" for row in batch))
        count += len(batch)
    return Table(columns=[str(field.column) for field in fields], rows=count)


def load_table(model: type[Model], columns: list[str], lines: Iterable[bytes]) -> None:
    """Insert rows as they were. `bulk_create` would give them new timestamps."""
    by_column = {field.column: field for field in model._meta.local_concrete_fields}
    fields = [by_column[column] for column in columns]
    quote = connection.ops.quote_name
    statement = "INSERT INTO {} ({}) VALUES ({})".format(
        quote(model._meta.db_table), ", ".join(map(quote, columns)), ", ".join(["%s"] * len(fields))
    )
    database = transaction.get_connection()

    def stored(line: bytes) -> list[Any]:
        return [
            value
            if value is None or isinstance(field, JSONField)
            else field.get_db_prep_save(field.to_python(value), database)
            for field, value in zip(fields, orjson.loads(line), strict=True)
        ]

    with connection.cursor() as cursor:
        for batch in _batches(lines):
            cursor.executemany(statement, [stored(line) for line in batch])


def _batches(items: Iterable[Any]) -> Iterator[list[Any]]:
    remaining = iter(items)
    return iter(lambda: list(islice(remaining, BATCH)), [])


def _as_text(value: object) -> str:
    """In the spelling that the field's `to_python` reads."""
    return b64encode(value).decode() if isinstance(value, bytes | memoryview) else str(value)
