"""Bringing the database up to date, quickly when it already is."""

import pkgutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from django.apps import apps
from django.conf import settings
from django.core.management import call_command
from django.db import connection
from filelock import FileLock

from morphometry.errors import InputError

Migrations = set[tuple[str, str]]

ADVISORY_LOCK = 0xF1D0C1A1


def prepare_database() -> None:
    """Migrate if anything is pending. Of several processes that start at once, one does it."""
    with schema_lock():
        applied = applied_migrations()
        refuse_newer(applied)
        if known_migrations() - applied:
            call_command("migrate", verbosity=0, skip_checks=True)


def refuse_newer(applied: Migrations) -> None:
    ours = {app.label for app in apps.get_app_configs() if app.name.startswith("annotate.")}
    for app, name in sorted(applied - known_migrations()):
        if app in ours:
            raise InputError(
                f"This data was written by a newer version of Fiducial ({app}.{name}). "
                "Upgrade to open it."
            )


def known_migrations() -> Migrations:
    """Read from the files' names, as importing the migrations takes longer than most commands."""
    return {
        (app.label, module.name)
        for app in apps.get_app_configs()
        for module in pkgutil.iter_modules([str(Path(app.path, "migrations"))])
    }


def applied_migrations() -> Migrations:
    if "django_migrations" not in connection.introspection.table_names():
        return set()
    with connection.cursor() as cursor:
        cursor.execute("SELECT app, name FROM django_migrations")
        return set(cursor.fetchall())


@contextmanager
def schema_lock() -> Iterator[None]:
    if connection.vendor == "sqlite":
        with FileLock(settings.HOME / "schema.lock"):
            yield
        return
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_lock(%s)", [ADVISORY_LOCK])
        try:
            yield
        finally:
            cursor.execute("SELECT pg_advisory_unlock(%s)", [ADVISORY_LOCK])
