from argparse import ArgumentParser
from collections import Counter
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from annotate.cases import disk
from annotate.cases.calibration import parse_spacing
from annotate.cases.importing import Importer
from annotate.site.commands import SiteCommand
from annotate.studies.access import find_study
from morphometry.errors import InputError
from morphometry.imaging.sources import Source, find_sources

WORDS = {
    "added": "added",
    "renamed": "added under a longer name",
    "alias": "kept as aliases of identical images",
    "present": "already in the study",
    "skipped": "passed over as not images, by their names",
    "refused": "refused",
}


class Command(SiteCommand):
    help = "Add images to a study. After an interruption, the same command does the rest."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("study")
        parser.add_argument("paths", nargs="+", type=Path, metavar="PATH", help="file, folder, ZIP")
        parser.add_argument("--spacing", metavar="MM[,MM]", help="a pixel's size: x, then y")
        parser.add_argument(
            "--cases", type=Path, metavar="TABLE", help="patients, splits, metadata"
        )
        parser.add_argument("--frame", type=int, help="for files with several, counting from 1")

    def run(self, *args: Any, **options: Any) -> None:
        study = find_study(options["study"])
        spacing = None if options["spacing"] is None else parse_spacing(options["spacing"])
        if options["cases"]:
            from annotate.cases.table import apply_case_table, read_case_table

            # Read first, so that a mistake in it is known before a long import.
            table = read_case_table(options["cases"])
        with ExitStack() as archives:
            sources = list(find_sources(map(Path, options["paths"]), archives))
            if all(source.companion for source in sources):
                raise InputError(f"There are no images in {', '.join(map(str, options['paths']))}.")
            if estimate := disk.check_sources(study, sources):
                self.stderr.write(estimate, style_func=str)
            counts = self.import_all(Importer(study, None, spacing, options["frame"]), sources)
        summary = (
            f"{counts[status]:,} {words}" for status, words in WORDS.items() if counts[status]
        )
        self.stdout.write(f"Files: {', '.join(summary)}.")
        if held := study.cases.filter(burned_in=True).count():
            self.stderr.write(
                f"Films whose files say that they show identifying text: {held:,}. Readers get "
                "them once a manager has checked and released them, on the Cases page.",
                style_func=str,
            )
        if options["cases"]:
            applied = apply_case_table(study=study, table=table, actor=None)
            for warning in applied.warnings:
                self.stderr.write(warning, style_func=str)
            self.stdout.write(f"Cases described by the table: {applied.cases:,}.")
        if counts["refused"]:
            raise InputError(f"{counts['refused']:,} of the files could not be imported.")

    def import_all(self, importer: Importer, sources: list[Source]) -> Counter[str]:
        counts: Counter[str] = Counter()
        with self.progress() as progress:
            for done, outcome in enumerate(importer.run(sources), 1):
                counts[outcome.status] += 1
                if outcome.message:
                    hint = ", with --frame" if outcome.frames > 1 else ""
                    self.stderr.write(f"{outcome.path}: {outcome.message}{hint}", style_func=str)
                progress(done / len(sources), "Importing")
        return counts
