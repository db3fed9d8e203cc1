"""The public labelled radiographs, and how suggestions for them are scored."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from json import loads
from pathlib import Path

import numpy as np
import pandas as pd

from inference.scoring import compare
from morphometry.formats.landmarks import read_landmarks, to_records
from morphometry.marks import Marks, Spacing
from morphometry.protocols import builtin_source, evaluate, load_protocol

CEPHALOGRAM_SPACING = Spacing(0.1, 0.1)
BONES = ("femur", "tibia")


@dataclass(frozen=True)
class Films:
    """Image files by case, and each case's reference marks."""

    train: dict[str, Path]
    test: dict[str, Path]
    truth: dict[str, Marks]


def cephalograms(data: Path) -> Films:
    """The reference is the mean of the two doctors."""
    folder = data / "cephalograms"
    split = pd.read_csv(folder / "cases.csv", dtype=str)
    train, test = (
        {case: folder / "images" / f"{case}.jpg" for case in split.case[split.split == name]}
        for name in ("train", "test")
    )
    table = pd.read_csv(folder / "two_readers.csv", dtype={"case": str})
    means = table.groupby(["case", "landmark"], as_index=False)[["x", "y"]].mean()
    truth: dict[str, Marks] = defaultdict(dict)
    for case, landmark, x, y in means.to_numpy().tolist():
        truth[case][landmark] = {"points": [[x, y]]}
    return Films(train, test, truth)


def long_legs(data: Path) -> Films:
    train, test = (
        {path.stem: path for path in sorted((data / "long_legs" / name).glob("*.jpg"))}
        for name in ("train", "test")
    )
    truth: dict[str, Marks] = {}
    for case, path in (train | test).items():
        shapes = loads(path.with_suffix(".json").read_bytes())["shapes"]
        truth[case] = {shape["label"]: {"points": shape["points"]} for shape in shapes}
    return Films(train, test, truth)


def read_suggestions(table: Path) -> dict[str, Marks]:
    return {record.case: record.marks for record in to_records(read_landmarks(table), table.name)}


def score_points(suggested: Mapping[str, Marks], truth: Mapping[str, Marks]) -> dict[str, float]:
    errors, expected = np.array(
        [
            (error.mm, marks[key]["uncertainty"] * CEPHALOGRAM_SPACING.x)
            for case, marks in suggested.items()
            for key, error in compare(marks, truth[case], CEPHALOGRAM_SPACING).items()
        ]
    ).T
    least_certain = expected > np.quantile(expected, 0.8)
    return {
        "points": len(errors),
        "error_mm": errors.mean(),
        "expected_mm": expected.mean(),
        "within_2_mm": (errors <= 2).mean(),
        "within_4_mm": (errors <= 4).mean(),
        "over_4_mm_in_least_certain_fifth": least_certain[errors > 4].mean(),
    }


def score_legs(suggested: Mapping[str, Marks], truth: Mapping[str, Marks]) -> dict[str, float]:
    """A bone that was not found has a Dice of 0."""
    protocol = load_protocol(builtin_source("single_limb"))

    def length(marks: Marks) -> float:
        values = {value["key"]: value["value"] for value in evaluate(protocol, marks)["values"]}
        return float(values["length"] or 0)

    dice, lengths = [], []
    for case, marks in suggested.items():
        errors = compare(marks, truth[case], outlines=BONES)
        dice += [errors[bone].dice or 0 if bone in errors else 0 for bone in BONES]
        lengths.append(abs(length(marks) / length(truth[case]) - 1))
    return {
        "legs": len(lengths),
        "dice": float(np.mean(dice)),
        "length_error_percent": 100 * float(np.mean(lengths)),
    }
