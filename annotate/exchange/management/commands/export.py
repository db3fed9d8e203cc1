from argparse import ArgumentParser
from pathlib import Path
from typing import Any, get_args

from annotate.exchange.exporting import EXPORTS, Exporter
from annotate.exchange.selection import Content
from annotate.site.commands import SiteCommand
from annotate.studies import audit
from annotate.studies.access import find_study
from morphometry.formats.archives import write_file


class Command(SiteCommand):
    help = "Export a study as tables, in another tool's format, or as a release."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("study")
        parser.add_argument("--format", required=True, choices=[*EXPORTS, "release"])
        parser.add_argument(
            "--out",
            required=True,
            type=Path,
            metavar="PATH",
            help="A file. For a format of many files: a folder, or a name that ends in .zip.",
        )
        parser.add_argument("--content", choices=get_args(Content), default="readings")
        parser.add_argument("--images", action="store_true", help="Add the de-identified images.")

    def run(self, *args: Any, **options: Any) -> None:
        study, out = find_study(options["study"]), Path(options["out"])
        with self.progress() as progress:
            exporter = Exporter(
                study, options["format"], None, options["content"], options["images"], progress
            )
            notes = exporter.notes()
            if exporter.is_one_file or out.suffix.lower() == ".zip":
                out = out / exporter.file_name if out.is_dir() else out
                write_file(out, exporter.chunks())
            else:
                if out.is_dir() and any(out.iterdir()):
                    notes.append("The folder was not empty, so it may also hold older files.")
                for entry in exporter.entries():
                    write_file(out / entry.path, entry.chunks)
        audit.record(study, None, "study.exported", format=options["format"])
        for note in notes:
            self.stderr.write(note, self.style.WARNING)
        self.stdout.write(str(out))
