"""What is asked of each command."""

from pathlib import Path
from typing import NamedTuple

from benchmarks.wide.study import TABLE, film
from benchmarks.wide.visits import Weight

EXCUSED = {
    "start": "`benchmarks.workloads` times it",
    "worker": "it runs until it is stopped",
    "receive": "it runs until it is stopped",
    "train": "`benchmarks.accuracy` times it",
    "predict": "it needs a trained model",
    "demo": "it makes studies of its own",
    "import_release": "it makes a study of its own",
    "restore": "it needs an empty site",
}


class Call(NamedTuple):
    arguments: list[object]
    weight: Weight = "light"

    @property
    def label(self) -> str:
        return f"fiducial {self.arguments[0]}"


def calls(slug: str, folder: Path) -> list[Call]:
    """None of them changes what a request finds, so that the site can be used again."""
    image, table, ratings = (folder / name for name in ("film-0.png", "table.csv", "ratings.csv"))
    image.write_bytes(film(0))
    table.write_text(TABLE)
    ratings.write_text("case,a,b\n" + "".join(f"{n},{n},{n + n % 3}\n" for n in range(30)))
    user = f"{slug}_third"
    return [
        Call(["help"]),
        Call(["create_study", f"Beside {slug}", "--protocol", "tplo"]),
        Call(["create_token", user]),
        Call(["reset_password", user]),
        Call(["inspect", image]),
        Call(["import_images", slug, image]),
        Call(["measure", table, "--protocol", "tplo"]),
        Call(["agreement", ratings], "heavy"),
        Call(["import_readings", slug, table, "--as-model", "From a file"], "heavy"),
        Call(["export", slug, "--format", "landmarks", "--out", folder / "out.csv"], "whole study"),
        Call(["report", slug, "--out", folder / "report"], "whole study"),
        Call(["backup", folder / f"{slug}.zip"], "whole study"),
    ]
