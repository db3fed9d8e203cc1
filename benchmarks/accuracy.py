"""Accuracy, time and memory of the models, through `fiducial train --all` and `fiducial predict`.

    python -m benchmarks.accuracy DATA cephalograms --films 1 5 25 --draws 0 1 2
    python -m benchmarks.accuracy DATA cephalograms --films 150 --models quick unet --poses 24
    python -m benchmarks.accuracy DATA long_legs --films 10 200

Each draw is a seeded sample of the `train` films, in a new study, scored on all `test` films. It
prints a line of JSON per model and pose. This takes minutes for each line.
"""

import argparse
import json
import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import psutil
from PIL import Image

from benchmarks import labelled
from benchmarks.labelled import Films
from benchmarks.site import Site
from inference.examples import KINDS
from inference.frames import apply, similarity
from morphometry.formats.records import Record
from morphometry.formats.rows import landmark_csv
from morphometry.marks import Marks

DATA_SETS = {
    "cephalograms": (labelled.cephalograms, "cephalometric", labelled.score_points),
    "long_legs": (labelled.long_legs, "single_limb", labelled.score_legs),
}


def measure(site: Site, command: str, *arguments: object) -> dict[str, float]:
    """Run a command, from the start of its process to the end."""
    began, peak, cpu = time.perf_counter(), 0, 0.0
    process = site.launch(command, *arguments)
    while process.poll() is None:
        with suppress(psutil.Error):
            peak, cpu = max(peak, process.memory_info().rss), sum(process.cpu_times()[:2])
        time.sleep(0.1)
    if process.returncode:
        raise RuntimeError(site.log.read_text()[-3000:])
    seconds = time.perf_counter() - began
    return {f"{command}_s": seconds, f"{command}_cpu_s": cpu, f"{command}_mb": peak / 1e6}


def create_study(site: Site, protocol: str, films: Films, cases: list[str], table: Path) -> None:
    records = [Record(case, "reference", films.truth[case]) for case in cases]
    table.write_bytes(b"".join(landmark_csv(records)))
    site.command("create_study", "study", "--protocol", protocol, "--kind", "campaign")
    site.command("import_images", "study", *(films.train[case] for case in cases))
    site.command("import_readings", "study", table)


def posed(films: Films, folder: Path) -> Films:
    """The test films turned by random angles on a larger canvas, every other one mirrored."""
    folder.mkdir()
    random = np.random.default_rng(0)
    test, truth = {}, dict[str, Marks]()
    for index, (case, path) in enumerate(films.test.items()):
        image, degrees, mirrored = Image.open(path).convert("L"), random.uniform(0, 360), index % 2
        facing = image.transpose(Image.Transpose.FLIP_LEFT_RIGHT) if mirrored else image
        turned = facing.rotate(-degrees, Image.Resampling.BILINEAR, expand=True)
        test[case] = folder / f"{case}.jpg"
        turned.save(test[case], quality=95)
        pose = similarity(1, np.radians(degrees), np.divide(turned.size, 2), bool(mirrored))
        pose = pose @ similarity(shift=np.divide(image.size, -2))
        truth[case] = {
            key: {"points": apply(pose, mark["points"]).tolist()}
            for key, mark in films.truth[case].items()
        }
    return Films({}, test, truth)


def run_draw(options: argparse.Namespace, size: int, draw: int, folder: Path) -> None:
    read, protocol, score = DATA_SETS[options.data_set]
    films, site, table = read(options.data), Site(folder), folder / "landmarks.csv"
    cases = np.random.default_rng(draw).permutation(list(films.train))[:size].tolist()
    create_study(site, protocol, films, cases, table)
    poses = {"upright": films}
    if options.poses:
        few = dict(list(films.test.items())[:: len(films.test) // options.poses][: options.poses])
        poses["upright, a sample"] = replace(films, test=few)
        poses["turned, that sample"] = posed(replace(films, test=few), folder / "posed")
    for model in options.models:
        training = measure(site, "train", "study", "--all", "--model", model, "--seed", draw)
        for pose, shown in poses.items():
            predicting = measure(site, "predict", "study", *shown.test.values(), "--out", table)
            figures = score(labelled.read_suggestions(table), shown.truth) | training | predicting
            line = {"model": model, "films": len(cases), "draw": draw, "pose": pose}
            print(json.dumps(line | {k: round(v, 4) for k, v in figures.items()}), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds the data sets")
    parser.add_argument("data_set", choices=DATA_SETS)
    parser.add_argument("--films", type=int, nargs="+", required=True)
    parser.add_argument("--draws", type=int, nargs="+", default=[0], help="their seeds")
    parser.add_argument("--models", choices=KINDS, nargs="+", default=["quick"])
    parser.add_argument("--poses", type=int, help="score this many films turned and mirrored too")
    options = parser.parse_args()
    for draw in options.draws:
        for size in options.films:
            with TemporaryDirectory() as folder:
                run_draw(options, size, draw, Path(folder))


if __name__ == "__main__":
    main()
