"""Replay a labelling campaign on the cephalograms, in the chosen order and in a random one.

    python -m benchmarks.ordering DATA [--draws 0 1 2] [--effort 0.25]

The doctors' labels stand in for the reader. Both orders begin with the same film, draw on the same
pool, and are scored on the same other `train` films. This takes minutes for each draw.
"""

import argparse
import json
from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np

from benchmarks.labelled import CEPHALOGRAM_SPACING, Films, cephalograms, score_points
from inference.examples import Example, Pixels, Prediction
from inference.model import Model, fit
from inference.ordering import case_uncertainty, order_by_usefulness
from morphometry.imaging import read_image
from morphometry.protocols import builtin_source, load_protocol

SIZES = (1, 2, 5, 10)
POOL, SCORED = 40, 20


def replay(films: Films, draw: int, effort: float) -> None:
    protocol = load_protocol(builtin_source("cephalometric"))
    cases = np.random.default_rng(draw).permutation(list(films.train)).tolist()
    pool, scored = cases[:POOL], cases[-SCORED:]

    def load(case: str) -> Pixels:
        return read_image(films.train[case]).pixels

    def train(chosen: list[str]) -> Model:
        examples = [
            Example(c, partial(load, c), films.truth[c], CEPHALOGRAM_SPACING) for c in chosen
        ]
        return fit("quick", examples, protocol, seed=draw, effort=effort)

    def predict(model: Model, some: list[str]) -> dict[str, Prediction]:
        return {case: model.predict(load(case)) for case in some}

    def error(model: Model) -> float:
        marks = {case: prediction.marks for case, prediction in predict(model, scored).items()}
        return round(score_points(marks, films.truth)["error_mm"], 3)

    chosen = pool[:1]
    model = train(chosen)
    for before, size in pairwise(SIZES):
        seen, waiting = predict(model, pool), [case for case in pool if case not in chosen]
        order = order_by_usefulness(
            [case_uncertainty(seen[case].marks) for case in waiting],
            [seen[case].embedding for case in waiting],
            [seen[case].embedding for case in chosen],
        )
        chosen += [waiting[index] for index in order[: size - before]]
        model = train(chosen)
        errors = {"chosen_mm": error(model), "random_mm": error(train(pool[:size]))}
        print(json.dumps({"draw": draw, "films": size} | errors), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds the data sets")
    parser.add_argument("--draws", type=int, nargs="+", default=[0, 1, 2], help="their seeds")
    parser.add_argument("--effort", type=float, default=0.25)
    options = parser.parse_args()
    for draw in options.draws:
        replay(cephalograms(options.data), draw, options.effort)


if __name__ == "__main__":
    main()
