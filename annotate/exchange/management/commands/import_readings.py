import re
from argparse import ArgumentParser, ArgumentTypeError
from collections import defaultdict
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from annotate.site.commands import SiteCommand
from annotate.studies.access import find_study


def match(text: str) -> tuple[str, ...]:
    if found := re.fullmatch("(case|reader|landmark|measurement):(.+)=(.*)", text):
        return found.groups()
    raise ArgumentTypeError(
        "write KIND:OLD=NEW, where KIND is case, reader, landmark or measurement"
    )


class Command(SiteCommand):
    help = "Import landmark or measurement tables, or another tool's files and folders."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("study")
        parser.add_argument("paths", metavar="PATH", nargs="+", type=Path)
        parser.add_argument(
            "--reader", default="", metavar="NAME", help="Name or rename the one reader."
        )
        parser.add_argument(
            "--as-model", default="", metavar="NAME", help="Import as an outside model's results."
        )
        parser.add_argument(
            "--match",
            action="append",
            default=[],
            type=match,
            metavar="KIND:OLD=NEW",
            help="Match a name to the study's, as in landmark:S=sella. No NEW leaves it out.",
        )
        parser.add_argument(
            "--skip-unknown",
            action="store_true",
            help="Leave out unknown cases, landmarks and measurements.",
        )
        parser.add_argument(
            "--replace",
            action="store_true",
            help="Revise stored readings that differ from the files'.",
        )

    def run(self, *args: Any, **options: Any) -> None:
        from annotate.exchange.importing import import_readings
        from annotate.exchange.incoming import Options
        from annotate.exchange.release_import import import_release
        from morphometry.formats.labels import files_at
        from morphometry.formats.release import Archive

        matches: dict[str, dict[str, str]] = defaultdict(dict)
        for kind, old, new in options["match"]:
            matches[kind][old] = new
        chosen = Options(
            options["reader"],
            options["as_model"],
            matches,
            options["skip_unknown"],
            options["replace"],
        )
        study, paths = find_study(options["study"]), [Path(path) for path in options["paths"]]
        with self.progress() as progress, ExitStack() as stack:
            if (
                len(paths) == 1
                and paths[0].is_file()
                and (archive := Archive.at(paths[0], stack)).is_release
            ):
                summary = import_release(
                    study=study, archive=archive, actor=None, progress=progress
                )
            else:
                files = (file for path in paths for file in files_at(path))
                summary = import_readings(
                    study=study, files=files, options=chosen, actor=None, progress=progress
                )
        for note in summary.notes:
            self.stderr.write(note, self.style.WARNING)
        self.stdout.write(str(summary))
