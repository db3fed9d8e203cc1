from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from annotate.site.backup.writing import write_backup
from annotate.site.commands import SiteCommand


class Command(SiteCommand):
    help = "Write the whole site, with its films and keys, to one file. The site may be in use."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)

    def run(self, file: Path, **options: Any) -> None:
        with self.progress() as progress:
            contents = write_backup(file, progress)
        self.stdout.write(f"Wrote {contents.summary} to {file}.")
        self.stderr.write("It holds the films and the site's keys: keep it as you do those.", str)
