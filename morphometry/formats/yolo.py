"""Ultralytics YOLO pose labels: a text file per image, with one object that has all the points."""

from collections.abc import Iterator

import yaml

from morphometry.formats.coco import NOT_LABELLED, VISIBLE
from morphometry.formats.names import file_stem
from morphometry.formats.records import Dataset, Entry, Film, Record

_FOLDERS = {"validation": "val", "test": "test"}
_MARGIN = 0.05
"""Room around the points, as a share of the image: a detector needs anatomy in its box."""


def from_image_px(point: list[float], film: Film) -> tuple[float, float]:
    """YOLO's coordinates are shares of the width and the height, from the top left corner."""
    return point[0] / film.width, point[1] / film.height


def image_path(film: Film) -> str:
    return f"images/{_FOLDERS.get(film.split, 'train')}/{film.file_name}"


def write(dataset: Dataset) -> Iterator[Entry]:
    """The films have one record each: to YOLO, a second would be a second object."""
    keys = dataset.keys("point")
    settings = {
        **{folder: f"images/{folder}" for folder in ("train", *_FOLDERS.values())},
        "names": {0: "landmarks"},
        "kpt_shape": [len(keys), 3],
        "kpt_names": {0: keys},
    }
    yield Entry("data.yaml", [yaml.safe_dump(settings, sort_keys=False).encode()])
    for film in dataset.films():
        if line := "".join(_line(record, film, keys) for record in film.records):
            folder = _FOLDERS.get(film.split, "train")
            yield Entry(f"labels/{folder}/{file_stem(film.name)}.txt", [line.encode()])


def _line(record: Record, film: Film, keys: list[str]) -> str:
    points = {
        key: from_image_px(mark["points"][0], film)
        for key in keys
        if (mark := record.marks.get(key)) and mark["points"]
    }
    if not points:
        return ""
    (left, right), (top, bottom) = (
        (max(min(axis) - _MARGIN, 0), min(max(axis) + _MARGIN, 1))
        for axis in zip(*points.values(), strict=True)
    )
    numbers = [(left + right) / 2, (top + bottom) / 2, right - left, bottom - top]
    for key in keys:
        numbers += (*points[key], VISIBLE) if key in points else (0, 0, NOT_LABELLED)
    return "0 " + " ".join(f"{number:.9g}" for number in numbers) + "\n"
