"""COCO keypoints: an annotation per reading for its points, and one for each outline.

COCO measures from the top left corner of the image, from zero, as we do: nothing is converted.
"""

from collections.abc import Iterator
from functools import partial
from itertools import count
from tempfile import SpooledTemporaryFile
from typing import IO

import orjson
from pydantic import Field, JsonValue

from morphometry.errors import InputError
from morphometry.formats.documents import (
    Document,
    Items,
    Pixels,
    Provenance,
    joined,
    load,
    parse,
    provenance,
)
from morphometry.formats.files import File
from morphometry.formats.records import Context, Dataset, Entry, Record
from morphometry.formats.spreadsheets import CHUNK_CHARACTERS
from morphometry.marks import Mark

NOT_LABELLED, HIDDEN, VISIBLE = 0, 1, 2
_POINTS_CATEGORY = 1


class _Image(Document):
    id: str
    file_name: str
    width: Pixels | None = None
    height: Pixels | None = None


class _Category(Document):
    id: str
    name: str
    keypoints: Items[str] = Field(default_factory=list)


class _Annotation(Document):
    image_id: str
    category_id: str
    keypoints: Items[float] | None = None
    segmentation: Items[Items[float]] | dict[str, JsonValue] | None = None
    fiducial: Provenance = Field(default_factory=Provenance)


class _Labels(Document):
    images: Items[_Image]
    categories: Items[_Category]
    annotations: Items[_Annotation]


def read(file: File, context: Context) -> Iterator[Record]:
    labels = parse(load(file), _Labels, file.name)
    images = {image.id: image for image in labels.images}
    categories = {category.id: category for category in labels.categories}
    records: dict[tuple[str, str, int], Record] = {}
    for number, annotation in enumerate(labels.annotations, 1):
        where = f"{file.name}, annotation {number}"
        image, category = images.get(annotation.image_id), categories.get(annotation.category_id)
        if image is None or category is None:
            raise InputError(f"{where}: refers to an image or a category that the file lacks.")
        extra = annotation.fiducial
        identity = image.id, extra.reader, extra.round
        record = records.setdefault(identity, extra.start(image.file_name, where))
        record.where = where
        if image.width and image.height:
            record.size = image.width, image.height
        if annotation.keypoints:
            _add_keypoints(record, category.keypoints, annotation.keypoints, context)
        elif isinstance(annotation.segmentation, list) and annotation.segmentation:
            polygon, *islands = annotation.segmentation
            if len(polygon) % 2 or (islands and context.key(category.name)):
                raise record.error("an outline must be one polygon, made of pairs of numbers.")
            points = [list(pair) for pair in zip(polygon[::2], polygon[1::2], strict=True)]
            context.add(record, category.name, "outline", Mark(points=points))
        elif not extra.not_visible:
            context.skipped["boxes and masks"] += 1
        extra.complete(record)
    yield from records.values()


def _add_keypoints(record: Record, names: list[str], values: list[float], context: Context) -> None:
    if len(values) != 3 * len(names):
        raise record.error(
            f"has {len(values)} numbers, but its category names {len(names)} keypoints of 3 each."
        )
    for name, x, y, flag in zip(names, values[::3], values[1::3], values[2::3], strict=True):
        if flag == NOT_LABELLED:
            continue
        hidden = flag == HIDDEN and x == y == 0
        if flag == HIDDEN and not hidden:
            context.notes.add("Keypoints that are flagged as hidden but have a position keep it.")
        context.add(record, name, "point", Mark(points=[] if hidden else [[x, y]]))


def write(dataset: Dataset) -> Iterator[Entry]:
    yield Entry("annotations.json", _document(dataset))


def _document(dataset: Dataset) -> Iterator[bytes]:
    keys = dataset.keys("point")
    outlines = {key: id for id, key in enumerate(dataset.keys("outline"), _POINTS_CATEGORY + 1)}
    categories = [
        {"id": _POINTS_CATEGORY, "name": "landmarks", "keypoints": keys, "skeleton": []},
        *({"id": id, "name": key} for key, id in outlines.items()),
    ]
    head = {
        "info": {"description": dataset.name},
        "licenses": [],
        "categories": [category | {"supercategory": "anatomy"} for category in categories],
    }
    yield orjson.dumps(head)[:-1] + b',"annotations":['
    # The images wait in a temporary file, so that the study is gone through only once.
    with SpooledTemporaryFile(CHUNK_CHARACTERS) as images:
        yield from joined(_annotations(dataset, keys, outlines, images))
        yield b'],"images":['
        images.seek(0)
        yield from iter(partial(images.read, CHUNK_CHARACTERS), b"")
    yield b"]}\n"


def _annotations(
    dataset: Dataset, keys: list[str], outlines: dict[str, int], images: IO[bytes]
) -> Iterator[dict[str, object]]:
    ids = count(1)
    for image_id, film in enumerate(dataset.films(), 1):
        image = {
            "id": image_id,
            "file_name": film.file_name,
            "width": film.width,
            "height": film.height,
        }
        images.write((b"\n" if image_id == 1 else b",\n") + orjson.dumps(image))
        for record in film.records:
            shared = {"image_id": image_id, "iscrowd": 0, "fiducial": provenance(record)}
            for shape in _shapes(record, keys, outlines):
                yield {"id": next(ids), **shared, **shape}


def _shapes(
    record: Record, keys: list[str], outlines: dict[str, int]
) -> Iterator[dict[str, object]]:
    keypoints: list[float] = []
    placed = []
    for key in keys:
        if (mark := record.marks.get(key)) and mark["points"]:
            placed.append(point := mark["points"][0])
            keypoints += (point[0], point[1], VISIBLE)
        else:
            keypoints += (0, 0, NOT_LABELLED)
    if placed or not all(mark["points"] for mark in record.marks.values()):
        box = _box(placed or [[0, 0]])
        yield {
            "category_id": _POINTS_CATEGORY,
            "keypoints": keypoints,
            "num_keypoints": len(placed),
            "bbox": box,
            "area": box[2] * box[3],
        }
    for key, category in outlines.items():
        if (mark := record.marks.get(key)) and (points := mark["points"]):
            edges = zip(points, points[1:] + points[:1], strict=True)
            yield {
                "category_id": category,
                "segmentation": [[value for point in points for value in point]],
                "bbox": _box(points),
                "area": abs(sum(a[0] * b[1] - b[0] * a[1] for a, b in edges)) / 2,
            }


def _box(points: list[list[float]]) -> list[float]:
    xs, ys = zip(*points, strict=True)
    left, top = min(xs), min(ys)
    return [left, top, max(xs) - left, max(ys) - top]
