import json
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from annotate.site.commands import FileCommand
from morphometry.imaging import read_image


class Command(FileCommand):
    help = "Show what an import would see in an image file."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)
        parser.add_argument("--json", action="store_true", help="print one JSON object")
        parser.add_argument("--frame", type=int, default=1, help="of several, counting from 1")

    def handle(self, *args: Any, **options: Any) -> None:
        image = read_image(options["file"], frame=options["frame"])
        facts = {
            "rows": image.height,
            "columns": image.width,
            "frames": image.frames,
            "bits": image.bits,
            "spacing_mm": image.spacing and image.spacing._asdict(),
            "spacing_source": image.spacing_source,
            "window": image.window,
            "burned_in_annotation": image.burned_in,
            "metadata": image.metadata,
        }
        if options["json"]:
            self.stdout.write(json.dumps(facts))
        else:
            for name, value in facts.items():
                self.stdout.write(f"{name:<22}{json.dumps(value)}")
