from argparse import ArgumentParser
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from annotate.exchange.release_import import check_release, import_release, protocol_of, study_for
from annotate.site.commands import SiteCommand
from morphometry.formats.release import Archive


class Command(SiteCommand):
    help = "Make a study from a release, and print its name."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)
        parser.add_argument(
            "--name", default="", help="The study's name; the release's by default."
        )

    def run(self, *args: Any, **options: Any) -> None:
        with self.progress() as progress, ExitStack() as stack:
            archive = Archive.at(Path(options["file"]), stack)
            check_release(archive, protocol_of(archive))  # A bad one must leave no empty study.
            study = study_for(archive=archive, owner=None, name=options["name"])
            summary = import_release(study=study, archive=archive, actor=None, progress=progress)
        self.stderr.write(" ".join([str(summary), *summary.notes]), self.style.WARNING)
        self.stdout.write(study.slug)
