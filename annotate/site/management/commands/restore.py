from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from annotate.site.backup.restoring import restore_backup
from annotate.site.commands import FileCommand


class Command(FileCommand):
    help = "Fill an empty site from a backup, on SQLite or PostgreSQL."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)

    def handle(self, *args: Any, **options: Any) -> None:
        with self.progress() as progress:
            contents = restore_backup(options["file"], progress)
        self.stdout.write(
            f"Restored {contents.summary}, as of {contents.made_at:%Y-%m-%d %H:%M} UTC. "
            "Start the site, or restart it so that it takes up its keys."
        )
