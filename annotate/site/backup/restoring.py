"""Turning a backup into a site."""

import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from django.conf import settings
from django.core.exceptions import SuspiciousFileOperation
from django.core.files import File
from django.core.files.storage import default_storage
from django.core.management import call_command
from django.core.management.color import no_style
from django.db import connection, transaction
from django.db.migrations.executor import MigrationExecutor
from pydantic import ValidationError

from annotate.accounts.models import User
from annotate.jobs.models import Job
from annotate.site.backup import manifest
from annotate.site.backup.manifest import Manifest
from annotate.site.backup.tables import load_table, models_by_table
from annotate.site.home import store_secret
from annotate.site.schema import applied_migrations, refuse_newer, schema_lock
from annotate.site.storage import stored_files
from annotate.studies.models import Study
from morphometry.errors import InputError
from morphometry.progress import Progress, silent


def restore_backup(path: Path, progress: Progress = silent) -> Manifest:
    """Fill an empty site from a backup of this or an earlier version: wholly, or not at all."""
    with _opened(path) as (archive, contents), schema_lock():
        refuse_newer(set(contents.migrations))
        _require_same_keys(contents)
        _require_empty_site()
        with _files_restored(archive, contents, progress):
            _restore_tables(archive, contents, progress)
        call_command("migrate", verbosity=0, skip_checks=True)
    # Their workers belong to the site that was backed up.
    Job.objects.running().update(state=Job.State.QUEUED, claim=None)
    return contents


@contextmanager
def _opened(path: Path) -> Iterator[tuple[ZipFile, Manifest]]:
    try:
        with ZipFile(path) as archive:
            if manifest.NAME not in archive.namelist():
                raise InputError(f"{path}: this is not a backup of Fiducial.")
            yield archive, Manifest.model_validate_json(archive.read(manifest.NAME))
    except (BadZipFile, EOFError, zlib.error, KeyError, SuspiciousFileOperation) as error:
        raise InputError(f"{path}: this is not a backup, or it is damaged ({error}).") from error
    except ValidationError as error:
        raise InputError(f"{path}: this version of Fiducial cannot read that backup.") from error


def _require_same_keys(contents: Manifest) -> None:
    for name, setting in manifest.KEYS.items():
        if os.environ.get(f"FIDUCIAL_{setting}", "") not in {"", contents.keys[name]}:
            raise InputError(
                f"FIDUCIAL_{setting} differs from the backup's key. Unset it, or set it to "
                f"keys.{name} of the backup's {manifest.NAME}."
            )


def _require_empty_site() -> None:
    tables = connection.introspection.table_names()
    if any(model._meta.db_table in tables and model.objects.exists() for model in (User, Study)):
        raise InputError(
            "This site has accounts or studies, and restoring never overwrites any. Set "
            "FIDUCIAL_HOME to a new folder (and DATABASE_URL, if you use it, to a new database)."
        )
    if any(stored_files()):
        raise InputError("This site's storage holds files. Restore into an empty folder or bucket.")


@contextmanager
def _files_restored(archive: ZipFile, contents: Manifest, progress: Progress) -> Iterator[None]:
    saved = []
    try:
        for number, (name, entry) in enumerate(contents.files.items()):
            progress(0.6 * number / len(contents.files), "Restoring files")
            with archive.open(entry) as file:
                saved.append(default_storage.save(name, File(file)))
        yield
    except BaseException:
        for name in saved:
            default_storage.delete(name)
        raise


def _restore_tables(archive: ZipFile, contents: Manifest, progress: Progress) -> None:
    """Build the tables as they were in the backup's version, and fill them."""
    # SQLite changes its schema only with foreign keys off, and they cannot go off in a transaction.
    with connection.constraint_checks_disabled(), transaction.atomic():
        if applied_migrations():
            _drop_tables()
        executor = MigrationExecutor(connection)
        whole = executor.migration_plan(executor.loader.graph.leaf_nodes())
        plan = [step for step in whole if (step[0].app_label, step[0].name) in contents.migrations]
        state = executor.migrate(None, plan)
        models = models_by_table(state.apps)
        for number, (name, table) in enumerate(contents.tables.items()):
            progress(0.6 + 0.4 * number / len(contents.tables), "Restoring the database")
            with archive.open(f"tables/{name}") as lines:
                load_table(models[name], table.columns, lines)
        connection.check_constraints()
        with connection.cursor() as cursor:
            for statement in connection.ops.sequence_reset_sql(no_style(), list(models.values())):
                cursor.execute(statement)
        for name in manifest.KEYS:
            store_secret(settings.HOME / name, contents.keys[name])


def _drop_tables() -> None:
    """Those of a site that has been started but not used. Other programs' tables stay."""
    cascade = " CASCADE" if connection.vendor == "postgresql" else ""
    with connection.cursor() as cursor:
        for table in [*connection.introspection.django_table_names(True), "django_migrations"]:
            cursor.execute(f"DROP TABLE {connection.ops.quote_name(table)}{cascade}")
