"""CVAT for images 1.1: one XML file, in which every shape says whose it is in its attributes.

CVAT's coordinates are positions on its SVG canvas, from the outer corner of the first pixel. They
are ours, so nothing is converted.
"""

import io
import math
import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element, ParseError
from xml.sax.saxutils import escape, quoteattr

from defusedxml import DefusedXmlException, ElementTree

from morphometry.errors import InputError
from morphometry.formats.documents import Provenance, parse
from morphometry.formats.files import File
from morphometry.formats.names import quoted
from morphometry.formats.records import Context, Dataset, Entry, Film, Kind, Record
from morphometry.formats.spreadsheets import chunked
from morphometry.marks import Mark

MAX_DEPTH = 32
_TAGS: dict[Kind, str] = {
    "point": "points",
    "line": "polyline",
    "outline": "polygon",
    "circle": "ellipse",
}
_KINDS = {tag: kind for kind, tag in _TAGS.items()}
_ATTRIBUTES = ("reader", "round", "mode", "source", "origin", "visible")


def read(file: File, context: Context) -> Iterator[Record]:
    for image in _images(file):
        name = image.get("name", "")
        where = f"{file.name}, image {quoted(name)}"
        size = parse(
            (image.get("width"), image.get("height")), tuple[int | None, int | None], where
        )
        records: dict[tuple[str, int], Record] = {}
        for parent in image:
            for shape in parent.findall("points") if parent.tag == "skeleton" else [parent]:
                said = _attributes(parent) | _attributes(shape)
                label = shape.get("label", "")
                # `source`, `mode` and `origin` could be anyone's attributes; with `reader` and
                # `round` beside them they are ours.
                ours = said | {"origins": {label: said.get("origin", "placed")}}
                known = (
                    ours
                    if {"reader", "round"} <= said.keys()
                    else {"reader": said.get("reader", "")}
                )
                extra = parse(known, Provenance, where)
                record = records.setdefault((extra.reader, extra.round), extra.start(name, where))
                if size[0] and size[1]:
                    record.size = size[0], size[1]
                if shape.get("outside") == "1" or (shape.tag, said.get("visible")) == (
                    "tag",
                    "false",
                ):
                    context.add(record, label, _KINDS.get(shape.tag, "point"), Mark(points=[]))
                elif shape.tag in _KINDS:
                    _add_shape(record, shape, context)
                else:
                    context.skipped["boxes, masks, cuboids and tags"] += 1
                extra.complete(record)
        yield from records.values()


def _images(file: File) -> Iterator[Element]:
    """Each `image` element in turn, forgotten once it has been used."""
    depth = 0
    try:
        events = ElementTree.iterparse(io.BytesIO(file.content), ("start", "end"), forbid_dtd=True)
        for event, element in events:
            depth += 1 if event == "start" else -1
            if depth > MAX_DEPTH:
                raise InputError(f"{file.name}: is nested more than {MAX_DEPTH} levels deep.")
            if (event, depth) == ("start", 1) and element.tag != "annotations":
                raise InputError(f"{file.name}: is XML, but not a CVAT export.")
            if (event, depth, element.tag) == ("start", 2, "track"):
                raise InputError(f"{file.name}: has video tracks. Export it as “CVAT for images”.")
            if (event, depth, element.tag) == ("end", 1, "image"):
                yield element
                element.clear()
    except DefusedXmlException:
        raise InputError(f"{file.name}: has a DOCTYPE, which a CVAT export never has.") from None
    except InputError:
        raise
    except (ParseError, LookupError, ValueError) as error:  # The last two: an unknown encoding.
        raise InputError(f"{file.name}: is not valid XML ({error}).") from None


def _attributes(shape: Element) -> dict[str, str]:
    return {child.get("name", ""): child.text or "" for child in shape.findall("attribute")}


def _add_shape(record: Record, shape: Element, context: Context) -> None:
    label, kind = shape.get("label", ""), _KINDS[shape.tag]
    text = shape.get("points", "")
    if kind == "circle":
        text = "{},{};{},{}".format(*(shape.get(name) for name in ("cx", "cy", "rx", "ry")))
    try:
        points = [[float(x), float(y)] for x, y in (p.split(",") for p in text.split(";"))]
    except ValueError:
        raise record.error(
            f"the coordinates of {quoted(label)} are not pairs of numbers."
        ) from None
    if kind != "circle":
        context.add(
            record, label, "line" if kind == "point" and points[1:] else kind, {"points": points}
        )
        return
    centre, (across, down) = points[:2]
    if not math.isclose(across, down, rel_tol=0.01):
        context.notes.add("An ellipse counts as a circle with its horizontal radius.")
    context.add(record, label, kind, Mark(points=[centre], radius=across))


def write(dataset: Dataset) -> Iterator[Entry]:
    yield Entry("annotations.xml", chunked(_document(dataset)))


def _document(dataset: Dataset) -> Iterator[str]:
    attributes = "".join(
        f"<attribute><name>{name}</name><mutable>False</mutable><input_type>text</input_type>"
        "<default_value/><values/></attribute>"
        for name in _ATTRIBUTES
    )
    yield '<?xml version="1.0" encoding="utf-8"?>\n<annotations>\n<version>1.1</version>\n'
    yield f"<meta><task><name>{_text(dataset.name)}</name><mode>annotation</mode><labels>\n"
    for key in dataset.inputs:
        yield f"<label><name>{_text(key)}</name><type>any</type>"
        yield f"<attributes>{attributes}</attributes></label>\n"
    yield "</labels></task></meta>\n"
    for number, film in enumerate(dataset.films()):
        name = quoteattr(film.file_name)
        yield f'<image id="{number}" name={name} width="{film.width}" height="{film.height}">\n'
        for group, record in enumerate(film.records, 1):
            for key, mark in record.marks.items():
                yield _shape(record, group, key, dataset.inputs[key], mark, film)
        yield "</image>\n"
    yield "</annotations>\n"


def _shape(record: Record, group: int, key: str, kind: Kind, mark: Mark, film: Film) -> str:
    """A mark as an element. Only tags have no position, so `not visible` is a tag."""
    points = mark["points"]
    tag, geometry = _TAGS[kind], ' occluded="0" z_order="0"'
    if not points:
        tag, geometry = "tag", ""
    elif kind == "circle":
        [[x, y]], radius = points, mark["radius"]
        down = radius * film.aspect
        geometry += f' cx="{x}" cy="{y}" rx="{radius}" ry="{down}"'
    else:
        geometry += ' points="{}"'.format(";".join(f"{x},{y}" for x, y in points))
    values = (
        *(_text(record.reader), record.round, record.mode, record.source),
        *(mark.get("origin", "placed"), "true" if points else "false"),
    )
    said = "".join(
        f'<attribute name="{name}">{value}</attribute>'
        for name, value in zip(_ATTRIBUTES, values, strict=True)
    )
    return f'<{tag} label={quoteattr(key)} group_id="{group}"{geometry}>{said}</{tag}>\n'


def _text(text: str) -> str:
    """XML has no way to write most control characters."""
    return escape(re.sub(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]", " ", text))
