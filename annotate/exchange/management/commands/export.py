from argparse import ArgumentParser
from pathlib import Path
from typing import Any, get_args

from annotate.exchange.exporting import EXPORTS, Exporter
from annotate.exchange.selection import Content
from annotate.site.commands import SiteCommand
from annotate.studies import audit
from annotate.studies.access import find_study
from annotate.studies.models import Study
from morphometry.formats.archives import write_file
from morphometry.progress import Progress

Options = dict[str, Any]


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
        parser.add_argument("--description", default="", help="For a release's datasheet.")
        parser.add_argument("--licence", default="", help="For a release's datasheet.")

    def run(self, *args: Any, **options: Any) -> None:
        study, out = find_study(options["study"]), Path(options["out"])
        with self.progress() as progress:
            write = _release if options["format"] == "release" else _export
            out, notes = write(study, out, options, progress)
        for note in notes:
            self.stderr.write(note, self.style.WARNING)
        self.stdout.write(str(out))


def _export(
    study: Study, out: Path, options: Options, progress: Progress
) -> tuple[Path, list[str]]:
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
    return out, notes


def _release(
    study: Study, out: Path, options: Options, progress: Progress
) -> tuple[Path, list[str]]:
    from annotate.exchange.releases import make_release

    chosen = {name: options[name] for name in ("images", "description", "licence")}
    release = make_release(study=study, **chosen, actor=None, progress=progress)
    out = out / release.file_name if out.is_dir() else out
    with release.file.open("rb") as file:
        write_file(out, file.chunks())
    return out, [f"{release}, with {release.counts['images']:,} images. SHA-256: {release.sha256}"]
