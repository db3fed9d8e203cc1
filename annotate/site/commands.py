"""What every `fiducial` command has in common."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.core.management import BaseCommand, CommandError

from annotate.jobs.queue import finishing_jobs
from annotate.site.outages import DATABASE_ERRORS, describe_outage
from annotate.site.schema import prepare_database
from morphometry.errors import InputError
from morphometry.progress import Progress


class FileCommand(BaseCommand):
    """A command that needs no database. Bad input is a message, never a traceback."""

    requires_system_checks = ()

    def execute(self, *args: Any, **options: Any) -> str | None:
        try:
            return super().execute(*args, **options)
        except InputError as error:
            raise CommandError(str(error)) from error
        except OSError as error:
            cause = f"{error.filename}: {error.strerror}" if error.filename else str(error)
            raise CommandError(cause) from error
        except DATABASE_ERRORS as error:
            raise CommandError(f"{describe_outage(error)} {error}") from error
        except KeyboardInterrupt as error:
            raise CommandError("Interrupted.", returncode=130) from error

    @contextmanager
    def progress(self) -> Iterator[Progress]:
        """A progress bar on standard error."""
        from rich import console, progress

        with progress.Progress(console=console.Console(stderr=True), transient=True) as bar:
            task = bar.add_task("Starting", total=1)
            yield lambda done, doing: bar.update(task, completed=done, description=doing)


class SiteCommand(FileCommand):
    """A command on the site's data. It needs no server, and ends when its jobs have."""

    def handle(self, *args: Any, **options: Any) -> None:
        prepare_database()
        with finishing_jobs(self.progress):
            self.run(**options)

    def run(self, *args: Any, **options: Any) -> None:
        raise NotImplementedError
