from argparse import ArgumentParser
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from annotate.cases import names
from annotate.learning.models import ModelVersion
from annotate.learning.versions import current_model
from annotate.site.commands import SiteCommand
from annotate.studies.access import find_study
from morphometry.errors import InputError
from morphometry.formats.records import Record
from morphometry.formats.rows import landmark_csv
from morphometry.imaging import read_image
from morphometry.imaging.sources import Source, find_sources


class Command(SiteCommand):
    help = "Run a study's current model on images outside it, and write a landmark table."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("study")
        parser.add_argument("paths", nargs="+", type=Path, metavar="PATH", help="file, folder, ZIP")
        parser.add_argument("--out", required=True, type=Path, metavar="FILE")
        parser.add_argument("--frame", type=int, help="for files with several, counting from 1")

    def run(self, *args: Any, **options: Any) -> None:
        study = find_study(options["study"])
        version = current_model(study)
        if version is None:
            raise InputError(f"{study} has no model yet. Run: fiducial train {study.slug}")
        out = Path(options["out"])
        if out.is_dir() or not out.parent.is_dir():
            raise InputError(f"{out}: --out must name a file in a folder that exists.")
        with ExitStack() as archives:
            found = find_sources(map(Path, options["paths"]), archives)
            sources = [source for source in found if not source.companion]
            if not sources:
                raise InputError(f"There are no images in {', '.join(map(str, options['paths']))}.")
            records = self.predict(version, sources, options["frame"])
        if records:
            out.write_bytes(b"".join(landmark_csv(records)))
            self.stdout.write(f"Wrote {version}'s landmarks for {len(records):,} images to {out}.")
        if refused := len(sources) - len(records):
            raise InputError(f"{refused:,} of the files could not be read.")

    def predict(
        self, version: ModelVersion, sources: list[Source], frame: int | None
    ) -> list[Record]:
        from annotate.learning.loading import model_of

        model = model_of(version)
        repeated = names.repeated_stems(source.path for source in sources)
        records: dict[str, Record] = {}
        with self.progress() as progress:
            for index, source in enumerate(sources):
                progress(index / len(sources), "Suggesting")
                try:
                    image = read_image(source.read(), frame=frame)
                    marks = model.predict(image.pixels, image.spacing).marks
                except InputError as error:
                    self.stderr.write(f"{source.path}: {error}", style_func=str)
                    continue
                is_repeated = names.stem(source.path) in repeated
                candidates = names.candidates(source.path, source.origin, repeated=is_repeated)
                name = next((c for c in candidates if c not in records), f"{source.path}-{index}")
                records[name] = Record(name, version.name, marks, source="model")
        return list(records.values())
