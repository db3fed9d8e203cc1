"""3D Slicer markups (`.mrk.json`): a file per reading, named after its case."""

import math
import re
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import Annotated, Literal

import orjson
from pydantic import Field, PositiveFloat

from morphometry.formats.documents import (
    Document,
    Items,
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
from morphometry.marks import Mark, Spacing

SCHEMA = (
    "https://raw.githubusercontent.com/slicer/slicer/master/"
    "Modules/Loadable/Markups/Resources/Schema/markups-schema-v1.0.3.json#"
)
UNCALIBRATED = Spacing(1, 1)
"""What Slicer assumes for an image without a scale."""
_CURVES: dict[str, Kind] = {"Line": "line", "Curve": "line", "ClosedCurve": "outline"}
_MM_PER_UNIT = {"mm": 1.0, "um": 0.001}


def to_image_px(left_mm: float, posterior_mm: float, spacing: Spacing) -> list[float]:
    """Slicer puts a 2D image's first pixel's *centre* at the origin, its rows along L, and its
    columns along P. Positions are in millimetres."""
    return [exact(left_mm / spacing.x + 0.5), exact(posterior_mm / spacing.y + 0.5)]


def from_image_px(x: float, y: float, spacing: Spacing) -> list[float]:
    return [(x - 0.5) * spacing.x, (y - 0.5) * spacing.y, 0.0]


class _ControlPoint(Document):
    label: str = ""
    position: Annotated[list[float], Field(min_length=3, max_length=3)] | Literal[""] = ""
    status: str = Field("defined", alias="positionStatus")


class _Markup(Document):
    type: str
    name: str = ""
    system: Literal["LPS", "RAS"] = Field("LPS", alias="coordinateSystem")
    units: Literal["mm", "um"] | tuple[Literal["mm", "um"], str, str] = Field(
        "mm", alias="coordinateUnits"
    )
    points: Items[_ControlPoint] = Field(default_factory=list, alias="controlPoints")


class _Provenance(Provenance):
    spacing_mm: tuple[PositiveFloat, PositiveFloat] | None = None


class _Markups(Document):
    markups: Items[_Markup]
    fiducial: _Provenance = Field(default_factory=_Provenance)


def read(file: File, context: Context) -> Iterator[Record]:
    document = parse(load(file), _Markups, file.name)
    path = PurePosixPath(file.name)
    stem = re.sub(r"(\.mrk)?\.json$", "", path.name, flags=re.IGNORECASE)
    # Slicer saves each markup as a file of its own, so people keep a folder per case.
    in_folder = not context.film(stem) and context.film(path.parent.name)
    record = document.fiducial.start(path.parent.name if in_folder else stem, file.name)
    film = context.film(record.case)
    spacing = film.spacing if film and film.spacing else UNCALIBRATED
    if document.fiducial.spacing_mm:
        spacing = Spacing(*document.fiducial.spacing_mm)
    else:
        context.notes.add(
            "Slicer's millimetres were converted with each case's pixel spacing, or 1 mm without "
            "one. The volume in Slicer must have had the same spacing, and its origin at zero."
        )
    for markup in document.markups:
        placed = [_position(point, markup) for point in markup.points]
        depths = [position[2] for position in placed if position]
        if depths and max(depths) - min(depths) > 1:
            raise record.error("its points are not in one axial plane, as a radiograph's would be.")
        points = [[to_image_px(p[0], p[1], spacing)] if p else [] for p in placed]
        if markup.type == "Fiducial":
            for control, point in zip(markup.points, points, strict=True):
                if point or control.status == "missing":
                    context.add(record, control.label, "point", Mark(points=point))
        elif markup.type in _CURVES:
            vertices = [point[0] for point in points if point]
            _add_curve(record, markup.name or stem, _CURVES[markup.type], vertices, context)
        else:
            context.skipped[f"markups of the type {quoted(markup.type)}"] += 1
    yield document.fiducial.complete(record)


def _position(point: _ControlPoint, markup: _Markup) -> list[float] | None:
    """In millimetres and LPS."""
    if point.status != "defined" or not point.position:
        return None
    scale = _MM_PER_UNIT[markup.units if isinstance(markup.units, str) else markup.units[0]]
    sign = -1 if markup.system == "RAS" else 1
    x, y, z = point.position
    return [sign * scale * x, sign * scale * y, scale * z]


def _add_curve(
    record: Record, name: str, kind: Kind, points: list[list[float]], context: Context
) -> None:
    if context.inputs.get(context.key(name) or "") == "circle" and len(points) == 2:
        context.add(
            record, name, "circle", Mark(points=points[:1], radius=exact(math.dist(*points)))
        )
    elif points:
        context.add(record, name, kind, Mark(points=points))


def write(dataset: Dataset) -> Iterator[Entry]:
    for film in dataset.films():
        spacing = film.spacing or UNCALIBRATED
        for record in film.records:
            document = {
                "@schema": SCHEMA,
                "markups": list(_markups(record, dataset, spacing)),
                "fiducial": provenance(record) | {"spacing_mm": list(spacing)},
            }
            yield Entry(record_path(record, ".mrk.json"), [orjson.dumps(document)])


def _markups(record: Record, dataset: Dataset, spacing: Spacing) -> Iterator[dict[str, object]]:
    def control(label: str, point: list[float] | None) -> dict[str, object]:
        if point is None:
            return {"label": label, "description": "not visible", "positionStatus": "undefined"}
        position = from_image_px(point[0], point[1], spacing)
        return {"label": label, "position": position, "positionStatus": "defined"}

    def markup(type: str, name: str, controls: list[dict[str, object]]) -> dict[str, object]:
        frame = {"coordinateSystem": "LPS", "coordinateUnits": "mm"}
        return {"type": type, "name": name, **frame, "controlPoints": controls}

    points = [
        control(key, mark["points"][0] if mark["points"] else None)
        for key, mark in record.marks.items()
        if dataset.inputs[key] == "point"
    ]
    if points:
        yield markup("Fiducial", "landmarks", points)
    for key, mark in record.marks.items():
        kind, vertices = dataset.inputs[key], mark["points"]
        if kind == "point" or not vertices:
            continue
        if kind == "circle":  # Slicer has no circle, so this is its radius.
            vertices = [vertices[0], [vertices[0][0] + mark["radius"], vertices[0][1]]]
        type = {"line": "Curve", "outline": "ClosedCurve", "circle": "Line"}[kind]
        yield markup(type, key, [control(f"{key}-{n}", p) for n, p in enumerate(vertices, 1)])
