"""Querysets that are compiled once, for the few that every saved reading or film runs.

Building and compiling a queryset takes ten times as long as the database takes to answer it.

    @prepared
    def members_named(study: Parameter, name: Parameter) -> QuerySet[Member]:
        return Member.objects.filter(study=study, name=name)

    members_named(study.pk, "Reader 1")  # a list, or with .first(...) one row or None

The function is called once for each connection, so it must depend on nothing that changes. Pass
numbers, text, UUIDs and datetimes; ids, not instances. None is SQL's NULL, which equals nothing.
"""

from collections.abc import Callable, Sequence
from datetime import datetime
from inspect import signature
from typing import Any, Generic, TypeVar
from uuid import UUID

from django.db import transaction
from django.db.models import DateTimeField, Expression, Field, QuerySet, UUIDField
from django.db.models.sql import UpdateQuery

Row = TypeVar("Row")
# To the type checker a parameter is whatever the lookup that it is given to expects.
Parameter = Any

_FIELDS: "dict[type, Field[Any, Any]]" = {datetime: DateTimeField(), UUID: UUIDField()}


class _Placeholder(Expression):
    def __init__(self, position: int) -> None:
        super().__init__(output_field=Field())
        self.position = position

    def as_sql(self, compiler: object, connection: object) -> tuple[str, Any]:
        return "%s", [self]


class _Statement:
    """Keeps what `compile` makes on the connection, as each thread has a connection of its own."""

    def __init__(self, build: Callable[..., Any]) -> None:
        self.build = build
        self.placeholders = [_Placeholder(n) for n in range(len(signature(build).parameters))]

    def compile(self, connection: Any) -> Any:
        raise NotImplementedError

    def compiled(self, connection: Any) -> Any:
        statements = vars(connection).setdefault("prepared_statements", {})
        if self not in statements:
            statements[self] = self.compile(connection)
        return statements[self]

    def bind(
        self, params: Sequence[object], values: Sequence[object], connection: Any
    ) -> list[Any]:
        if len(values) != len(self.placeholders):
            raise TypeError(f"{self.build.__name__} takes {len(self.placeholders)} parameters")
        adapted = [
            field.get_db_prep_value(v, connection) if (field := _FIELDS.get(type(v))) else v
            for v in values
        ]
        return [adapted[p.position] if isinstance(p, _Placeholder) else p for p in params]


class PreparedQuery(_Statement, Generic[Row]):
    def __call__(self, *values: object) -> list[Row]:
        connection = transaction.get_connection()
        queryset, compiler, sql, params = self.compiled(connection)
        compiler.as_sql = lambda: (sql, self.bind(params, values, connection))
        return list(queryset._iterable_class(queryset))

    def first(self, *values: object) -> Row | None:
        """It adds no ordering and no limit: put those in the queryset if there may be many rows."""
        return next(iter(self(*values)), None)

    def compile(self, connection: Any) -> Any:
        queryset = self.build(*self.placeholders).all()
        compiler = queryset.query.get_compiler(connection=connection)
        sql, params = compiler.as_sql()
        converters = compiler.get_converters([column for column, *_ in compiler.select])
        compiler.get_converters = lambda _: converters
        # Django's own iterables then make the rows, so select_related and values work as ever.
        queryset.query.get_compiler = lambda *_, **__: compiler
        return queryset, compiler, sql, params


class PreparedUpdate(_Statement):
    def __call__(self, *values: object) -> int:
        connection = transaction.get_connection()
        sql, params = self.compiled(connection)
        with transaction.mark_for_rollback_on_error(), connection.cursor() as cursor:
            cursor.execute(sql, self.bind(params, values, connection))
            return int(cursor.rowcount)

    def compile(self, connection: Any) -> Any:
        queryset, fields = self.build(*self.placeholders)
        query = queryset.query.chain(UpdateQuery)
        query.add_update_values(fields)
        return query.get_compiler(connection=connection).as_sql()


def prepared(build: Callable[..., QuerySet[Any, Row]]) -> PreparedQuery[Row]:
    """From a function that returns a queryset, make one that returns its rows."""
    return PreparedQuery(build)


def prepared_update(build: Callable[..., tuple[QuerySet[Any], dict[str, Any]]]) -> PreparedUpdate:
    """From a function that returns a queryset and its new values, make one that updates them."""
    return PreparedUpdate(build)
