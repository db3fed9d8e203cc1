"""Making a backup while the site is in use."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path
from tempfile import NamedTemporaryFile
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from django.apps import apps
from django.conf import settings
from django.core.files.storage import default_storage
from django.utils import timezone

from annotate.site.backup import manifest
from annotate.site.backup.tables import dump_table, models_by_table, snapshot
from annotate.site.schema import applied_migrations
from annotate.site.storage import stored_files
from morphometry.errors import InputError
from morphometry.progress import Progress, silent

_SNAPSHOTS = 20


def write_backup(path: Path, progress: Progress = silent) -> manifest.Manifest:
    """Write the site to `path`, which only its owner can read and which is replaced when whole."""
    if path.is_dir() or not path.parent.is_dir():
        raise InputError(f"{path}: name a file in a folder that exists.")
    if path.resolve().is_relative_to(settings.MEDIA_ROOT):
        raise InputError(f"{path}: a backup cannot be among the files that it holds.")
    with NamedTemporaryFile(dir=path.parent, prefix=path.name, delete=False) as draft:
        try:
            with ZipFile(draft, "w", ZIP_DEFLATED, compresslevel=1) as archive:
                contents = _fill(archive, progress)
            draft.flush()
            os.fsync(draft.fileno())
            draft.close()
            Path(draft.name).replace(path)
        finally:
            with suppress(OSError):
                draft.close()
            Path(draft.name).unlink(missing_ok=True)
    return contents


def _fill(archive: ZipFile, progress: Progress) -> manifest.Manifest:
    # Files cannot be frozen as rows can. So the long copy comes first, and only what changed
    # meanwhile is left to copy at the instant of the snapshot.
    copier = _Copier(archive)
    names = list(stored_files())
    for number, name in enumerate(names):
        progress(0.7 * number / len(names), "Copying files")
        copier.copy(name)
    with _snapshot_with_files(copier, set(names)) as files:
        made_at, migrations = timezone.now(), applied_migrations()
        models, tables = models_by_table(apps), {}
        for number, (table, model) in enumerate(models.items()):
            progress(0.7 + 0.3 * number / len(models), "Copying the database")
            with archive.open(f"tables/{table}", "w", force_zip64=True) as out:
                tables[table] = dump_table(model, out)
    contents = manifest.Manifest(
        format="fiducial-backup-1",
        made_at=made_at,
        keys={name: getattr(settings, setting) for name, setting in manifest.KEYS.items()},
        migrations=sorted(migrations),
        tables=tables,
        files=files,
    )
    archive.writestr(manifest.NAME, contents.model_dump_json())
    return contents


@contextmanager
def _snapshot_with_files(copier: "_Copier", before: set[str]) -> Iterator[dict[str, str]]:
    """A snapshot of the rows, and the entries of all the files that those can name.

    A file that goes missing may have been deleted after the snapshot, which then still names it.
    """
    for _ in range(_SNAPSHOTS):
        with snapshot():
            files = {name: entry for name in stored_files() if (entry := copier.copy(name))}
            if before <= files.keys():
                yield files
                return
        before = set(files)
    raise InputError("Files kept being deleted during the backup. Try again when that has ended.")


class _Copier:
    def __init__(self, archive: ZipFile) -> None:
        self.archive = archive
        self.entries: dict[tuple[str, datetime], str] = {}

    def copy(self, name: str) -> str | None:
        """The entry that holds the file as it is now; None if it has just been deleted."""
        try:
            version = (name, default_storage.get_modified_time(name))
            if version not in self.entries:
                # A bare ZipInfo is stored, not deflated: films and tiles would not shrink.
                entry = ZipInfo(f"files/{len(self.archive.filelist)}")
                with (
                    default_storage.open(name) as file,
                    self.archive.open(entry, "w", force_zip64=True) as out,
                ):
                    shutil.copyfileobj(file, out, 2**20)
                self.entries[version] = entry.filename
        except Exception:
            # Each storage has its own error for a file that is missing.
            if default_storage.exists(name):
                raise
            return None
        return self.entries[version]
