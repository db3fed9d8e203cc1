"""Labelme: one JSON file per image.

Its coordinates are positions on the Qt canvas that shows the image, whose origin is the outer
corner of the first pixel. They are ours, so nothing is converted.
"""

import math
from collections.abc import Iterator
from pathlib import PurePosixPath

import orjson
from pydantic import Field

from morphometry.formats.documents import (
    Document,
    Items,
    Pair,
    Pixels,
    Provenance,
    exact,
    load,
    parse,
    provenance,
    record_path,
)
from morphometry.formats.files import File
from morphometry.formats.names import quoted
from morphometry.formats.records import Context, Dataset, Entry, Kind, Record
from morphometry.marks import Mark

_SHAPE_TYPES: dict[Kind, str] = {
    "point": "point",
    "line": "linestrip",
    "outline": "polygon",
    "circle": "circle",
}
_KINDS: dict[str, Kind] = {name: kind for kind, name in _SHAPE_TYPES.items()} | {"line": "line"}


class _Shape(Document):
    label: str
    points: Items[Pair]
    shape_type: str | None = None


class _Labels(Document):
    shapes: Items[_Shape]
    image: str = Field("", alias="imagePath")
    width: Pixels | None = Field(None, alias="imageWidth")
    height: Pixels | None = Field(None, alias="imageHeight")
    fiducial: Provenance = Field(default_factory=Provenance)


def read(file: File, context: Context) -> Iterator[Record]:
    labels = parse(load(file), _Labels, file.name)
    stem = PurePosixPath(file.name).stem
    named, beside = context.film(labels.image), context.film(stem)
    # Renaming an image and its labels leaves the old name inside the file.
    case = labels.image if named or (labels.image and not beside) else stem
    record = labels.fiducial.start(case, file.name)
    if named and beside and named.name != beside.name:
        raise record.error(f"is named after one case, but says that it labels {quoted(case)}.")
    if labels.width and labels.height:
        record.size = labels.width, labels.height
    for shape in labels.shapes:
        kind = _KINDS.get(shape.shape_type or "polygon")
        if kind is None:
            context.skipped["rectangles, masks and other shapes"] += 1
            continue
        mark = Mark(points=shape.points)
        if kind == "circle" and len(shape.points) == 2:
            mark = Mark(points=shape.points[:1], radius=exact(math.dist(*shape.points)))
        context.add(record, shape.label, kind, mark)
    yield labels.fiducial.complete(record)


def write(dataset: Dataset) -> Iterator[Entry]:
    for film in dataset.films():
        for record in film.records:
            path = record_path(record, ".json")
            labels = {
                "version": "5.0.0",
                "flags": {},
                "shapes": [
                    _shape(key, dataset.inputs[key], mark)
                    for key, mark in record.marks.items()
                    if mark["points"]
                ],
                "imagePath": f"{'../' * path.count('/')}images/{film.file_name}",
                "imageData": None,
                "imageHeight": film.height,
                "imageWidth": film.width,
                "fiducial": provenance(record),
            }
            yield Entry(path, [orjson.dumps(labels)])


def _shape(key: str, kind: Kind, mark: Mark) -> dict[str, object]:
    points = mark["points"]
    if kind == "circle":
        [[x, y]] = points
        points = [[x, y], [x + mark["radius"], y]]
    return {
        "label": key,
        "points": points,
        "group_id": None,
        "shape_type": _SHAPE_TYPES[kind],
        "flags": {},
    }
