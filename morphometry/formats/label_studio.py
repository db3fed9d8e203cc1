"""Label Studio's JSON: a task per image, with its annotations and its predictions."""

import math
import re
from collections.abc import Iterator
from urllib.parse import quote, unquote

from pydantic import ConfigDict, Field, JsonValue

from morphometry.errors import InputError
from morphometry.formats.documents import (
    Document,
    Items,
    Pair,
    Pixels,
    Provenance,
    exact,
    joined,
    load,
    parse,
    provenance,
)
from morphometry.formats.files import File
from morphometry.formats.records import Context, Dataset, Entry, Film, Kind, Record
from morphometry.marks import Mark, Origin

_TYPES: dict[Kind, str] = {
    "point": "keypointlabels",
    "line": "vectorlabels",
    "outline": "polygonlabels",
    "circle": "ellipselabels",
}
_ORIGINS: dict[str | None, Origin] = {"prediction": "accepted", "prediction-changed": "corrected"}


def to_image_px(x: float, y: float, size: tuple[int, int]) -> list[float]:
    """Label Studio's coordinates are percentages of the image, from its top left corner."""
    return [exact(x * size[0] / 100), exact(y * size[1] / 100)]


def from_image_px(x: float, y: float, film: Film) -> list[float]:
    return [100 * x / film.width, 100 * y / film.height]


class _Vertex(Document):
    x: float
    y: float


class _Value(Document):
    model_config = ConfigDict(extra="allow")

    x: float | None = None
    y: float | None = None
    width: float | None = None
    height: float | None = None
    radius: float | None = Field(None, alias="radiusX")
    radius_down: float | None = Field(None, alias="radiusY")
    points: Items[Pair] | None = None
    vertices: Items[_Vertex] | None = None
    closed: bool | None = None

    @property
    def label(self) -> str | None:
        """Under `keypointlabels` and the like, or under `labels` beside a bare `KeyPoint` tag."""
        for name, labels in (self.model_extra or {}).items():
            if name.endswith("labels") and isinstance(labels, list):
                return str(labels[0]) if labels else ""
        return None


class _Region(Document):
    id: str | None = None
    value: _Value = Field(default_factory=_Value)
    original_width: Pixels | None = None
    original_height: Pixels | None = None
    origin: str | None = None


class _User(Document):
    id: str = ""
    email: str = ""


class _Annotation(Document):
    result: Items[_Region] = Field(default_factory=list)
    completed_by: _User | int | None = None
    model_version: str | None = None
    was_cancelled: bool = False
    parent_prediction: int | None = None
    lead_time: float | None = None
    fiducial: Provenance | None = None


class _Task(Document):
    data: dict[str, JsonValue]
    annotations: Items[_Annotation] = Field(default_factory=list)
    predictions: Items[_Annotation | int] = Field(default_factory=list)


def read(file: File, context: Context) -> Iterator[Record]:
    tasks = load(file)
    tasks = [tasks] if isinstance(tasks, dict) else tasks
    for number, task in enumerate(parse(tasks, Items[_Task], file.name), 1):
        where = f"{file.name}, task {number}"
        case = _image_name(task, where)
        for annotation in task.annotations:
            if annotation.was_cancelled:
                context.skipped["skipped annotations"] += 1
            else:
                yield _record(annotation, _reader(annotation), case, where, context)
        for prediction in task.predictions:
            if isinstance(prediction, int):
                context.skipped["predictions that the file gives by number only"] += 1
            else:
                model = Provenance(reader=prediction.model_version or "", source="model")
                yield _record(prediction, model, case, where, context)


def _image_name(task: _Task, where: str) -> str:
    texts = [value for value in task.data.values() if isinstance(value, str)]
    address = task.data.get("image") or next((t for t in texts if "/" in t), "".join(texts[:1]))
    if not address or not isinstance(address, str):
        raise InputError(f"{where}: names no image.")
    path, _, query = address.partition("?")
    if path.rstrip("/").endswith("local-files"):
        path = query.removeprefix("d=")
    # An upload is stored under eight random characters and a dash.
    return unquote(re.sub(r"^.*/upload/\d+/[0-9a-f]{8}-", "", path))


def _reader(annotation: _Annotation) -> Provenance:
    user = annotation.completed_by
    if isinstance(user, int):
        user = _User(id=str(user))
    name = (user.email or f"user-{user.id}") if user else ""
    prefilled = annotation.parent_prediction or any(r.origin in _ORIGINS for r in annotation.result)
    return Provenance(reader=name, mode="assisted" if prefilled else "blind")


def _record(
    annotation: _Annotation, default: Provenance, case: str, where: str, context: Context
) -> Record:
    extra = annotation.fiducial or default
    record = extra.start(case, where)
    record.seconds = annotation.lead_time
    film = context.film(case)
    labelled = {region.id for region in annotation.result if region.value.label is not None}
    for region in annotation.result:
        if region.original_width and region.original_height:
            record.size = region.original_width, region.original_height
        label = region.value.label
        if label is None and region.id and region.id in labelled:
            continue
        size = record.size or ((film.width, film.height) if film else (100, 100))
        if not (shape := _shape(region.value, size, context)):
            context.skipped["rectangles, brushes, choices and other results"] += 1
            continue
        kind, mark = shape
        if region.origin in _ORIGINS and record.source == "reader":
            mark["origin"] = _ORIGINS[region.origin]
        context.add(record, label or "", kind, mark)
    return extra.complete(record)


def _shape(value: _Value, size: tuple[int, int], context: Context) -> tuple[Kind, Mark] | None:
    if value.points:
        return "outline", {"points": [to_image_px(x, y, size) for x, y in value.points]}
    if value.vertices:
        points = [to_image_px(vertex.x, vertex.y, size) for vertex in value.vertices]
        return "outline" if value.closed else "line", {"points": points}
    if value.x is None or value.y is None or value.height is not None:
        return None
    point = to_image_px(value.x, value.y, size)
    if value.radius is None:
        return "point", {"points": [point]}
    across, down = to_image_px(value.radius, value.radius_down or 0, size)
    if not math.isclose(across, down, rel_tol=0.01):
        context.notes.add("An ellipse counts as a circle with its horizontal radius.")
    return "circle", {"points": [point], "radius": across}


def write(dataset: Dataset) -> Iterator[Entry]:
    def document() -> Iterator[bytes]:
        yield b"["
        yield from joined(_task(film, dataset) for film in dataset.films())
        yield b"]\n"

    yield Entry("tasks.json", document())


def _task(film: Film, dataset: Dataset) -> dict[str, object]:
    # No `completed_by`: Label Studio refuses a file that names someone it does not know.
    annotations, predictions = [], []
    for record in film.records:
        result = [
            _region(key, dataset.inputs[key], mark, film)
            for key, mark in record.marks.items()
            if mark["points"]
        ]
        shared = {"result": result, "fiducial": provenance(record)}
        if record.source == "model":
            predictions.append(shared | {"model_version": record.reader})
        else:
            annotations.append(shared | {"lead_time": record.seconds})
    address = f"/data/local-files/?d=images/{quote(film.file_name)}"
    return {"data": {"image": address}, "annotations": annotations, "predictions": predictions}


def _region(key: str, kind: Kind, mark: Mark, film: Film) -> dict[str, object]:
    points = [from_image_px(x, y, film) for x, y in mark["points"]]
    value: dict[str, object] = {"x": points[0][0], "y": points[0][1]}
    match kind:
        case "point":
            value["width"] = 0.3
        case "circle":
            across, down = from_image_px(mark["radius"], mark["radius"] * film.aspect, film)
            value |= {"radiusX": across, "radiusY": down, "rotation": 0}
        case "outline":
            value = {"points": points, "closed": True}
        case "line":
            vertices = [
                {"x": x, "y": y, "id": f"{key}-{n}", "prevPointId": f"{key}-{n - 1}" if n else None}
                for n, (x, y) in enumerate(points)
            ]
            value = {"vertices": vertices, "closed": False}
    return {
        "id": key,
        "type": _TYPES[kind],
        "from_name": f"{kind}s",
        "to_name": "image",
        "original_width": film.width,
        "original_height": film.height,
        "image_rotation": 0,
        "value": value | {_TYPES[kind]: [key]},
    }
