"""DICOM Structured Reports after TID 1500, one for each record.

Each mark is a planar measurement group (TID 1410) whose tracking identifier is the input's key.
The measurements, the answers and the facts about the reading are three plain groups (TID 1501).
DICOM's image coordinates are ours, origin included (PS3.3 C.18.6.1.2), but are 32-bit floats.
Only reports written here can be read back, since others name their landmarks in their own ways.
"""

import io
import json
import uuid
from collections.abc import Iterator, Mapping
from typing import cast, get_args

import numpy as np
import pydicom
from highdicom import sr
from highdicom.sr import CodedConcept
from pydicom import uid

from morphometry.errors import InputError
from morphometry.formats.files import File
from morphometry.formats.names import file_stem
from morphometry.formats.records import (
    Context,
    Dataset,
    Entry,
    Film,
    Kind,
    Mode,
    Record,
    Source,
    Value,
)
from morphometry.imaging.dicom import parse
from morphometry.marks import Mark, Origin, Spacing

SCHEME = "99FIDUCIAL"
IMAGE_TAGS = (
    "SOPClassUID",
    "SOPInstanceUID",
    "SeriesInstanceUID",
    "StudyInstanceUID",
    "StudyID",
    "StudyDate",
    "StudyTime",
    "AccessionNumber",
    "PatientID",
    "IssuerOfPatientID",
    "PatientName",
    "PatientBirthDate",
    "PatientSex",
)
"""What a report takes from `Film.tags`, so that a PACS files it beside its image."""
FRAME_TAG = "ReferencedFrameNumber"
"""In `Film.tags` only if the image has several frames."""

# Input keys are lower case, so these cannot be taken for one.
_READING, _VALUES, _ANSWERS = "Reading", "Measurements", "Answers"
_PLAIN_RADIOGRAPHY = CodedConcept("168537006", "SCT", "Plain radiography")
_UCUM = {"": "1", "°": "deg", "px": "{pixels}"}
_CONTAINS = sr.RelationshipTypeValues.CONTAINS

Facts = Mapping[str, str | float | Value | None]


def write(dataset: Dataset) -> Iterator[Entry]:
    for film in dataset.films():
        for record in film.records:
            document(film, record, dataset).save_as(file := io.BytesIO(), enforce_file_format=True)
            name = f"{file_stem(film.name)}/{file_stem(record.reader)}.round{record.round}.dcm"
            yield Entry(name, [file.getvalue()])


def document(film: Film, record: Record, dataset: Dataset) -> pydicom.Dataset:
    """A record's report. The same content has the same UID, so a PACS keeps it once."""
    image = _image(film, dataset.name)
    subject = (dataset.name, image.SOPInstanceUID)
    reading = {
        "case": film.name,
        "reader": record.reader,
        "round": record.round,
        "mode": record.mode,
        "source": record.source,
        "seconds": record.seconds,
    }
    groups = [
        _mark_group(key, record.marks[key], kind, image, film.spacing)
        for key, kind in dataset.inputs.items()
        if key in record.marks
    ]
    for name, facts in ((_VALUES, record.values), (_ANSWERS, record.answers), (_READING, reading)):
        if facts:
            groups.append(_group(name, cast(Facts, facts), image))
    return sr.ComprehensiveSR(
        evidence=[image],
        content=sr.MeasurementReport(_observer(record), _PLAIN_RADIOGRAPHY, groups)[0],
        series_instance_uid=_uid("series", *subject),
        series_number=900,
        series_description="Landmarks and measurements",
        sop_instance_uid=_uid(*subject, reading, record.marks, record.values, record.answers),
        instance_number=1,
        manufacturer="Fiducial",
        is_complete=True,
        specific_character_set="ISO_IR 192",
    )


def _uid(*parts: object) -> str:
    """A UID made from a name-based UUID (PS3.5 B.2)."""
    return f"2.25.{uuid.uuid5(uuid.NAMESPACE_OID, json.dumps(parts, sort_keys=True)).int}"


def _image(film: Film, study: str) -> pydicom.Dataset:
    """The image that a report refers to; without tags, one whose UIDs say nothing of anyone."""
    defaults = {key: _uid(key, study, film.name) for key in IMAGE_TAGS if key.endswith("UID")}
    defaults["SOPClassUID"] = uid.SecondaryCaptureImageStorage
    image = pydicom.Dataset()
    for keyword in IMAGE_TAGS:
        setattr(image, keyword, film.tags.get(keyword) or defaults.get(keyword, ""))
    if FRAME_TAG in film.tags:
        setattr(image, FRAME_TAG, film.tags[FRAME_TAG])
    return image


def _observer(record: Record) -> sr.ObservationContext:
    if record.source == "reader":
        # A person's name is delimited by these three, and the exact name is in the reading's facts.
        name = record.reader.translate(str.maketrans("^=\\", "   "))[:60]
        person = sr.PersonObserverIdentifyingAttributes(f"{name}^")
        return sr.ObservationContext(
            sr.ObserverContext(CodedConcept("121006", "DCM", "Person"), person)
        )
    device = sr.DeviceObserverIdentifyingAttributes(_uid("device", record.reader), record.reader)
    return sr.ObservationContext(
        observer_device_context=sr.ObserverContext(CodedConcept("121007", "DCM", "Device"), device)
    )


def _tracking(name: str, image: pydicom.Dataset) -> sr.TrackingIdentifier:
    return sr.TrackingIdentifier(_uid(name, image.SOPInstanceUID), name)


def _group(
    name: str, facts: Facts, image: pydicom.Dataset
) -> sr.MeasurementsAndQualitativeEvaluations:
    group = sr.MeasurementsAndQualitativeEvaluations(_tracking(name, image))
    group[0].ContentSequence.extend(_items(facts))
    return group


def _items(facts: Facts) -> Iterator[sr.ContentItem]:
    for key, fact in facts.items():
        value, unit, note = fact if isinstance(fact, Value) else Value(fact)
        concept = CodedConcept(key, SCHEME, key[:64])
        if isinstance(value, int | float):
            code = CodedConcept(_UCUM.get(unit, unit), "UCUM", unit or "no units")
            yield sr.NumContentItem(concept, float(value), code, relationship_type=_CONTAINS)
        elif value or note:
            yield sr.TextContentItem(concept, value or f"undefined: {note}", _CONTAINS)


def _mark_group(
    key: str, mark: Mark, kind: Kind, image: pydicom.Dataset, spacing: Spacing | None
) -> sr.MeasurementsAndQualitativeEvaluations | sr.PlanarROIMeasurementsAndQualitativeEvaluations:
    facts = {"origin": mark.get("origin")}
    if not mark["points"]:
        return _group(key, {**facts, "visible": "no"}, image)
    graphic, points = from_image_px(mark, kind, spacing)
    frames = [int(image[FRAME_TAG].value)] if FRAME_TAG in image else None
    source = sr.SourceImageForRegion(image.SOPClassUID, image.SOPInstanceUID, frames)
    group = sr.PlanarROIMeasurementsAndQualitativeEvaluations(
        _tracking(key, image), sr.ImageRegion(graphic, np.array(points, float), source)
    )
    group[0].ContentSequence.extend(_items(facts))
    return group


def from_image_px(mark: Mark, kind: Kind, spacing: Spacing | None) -> tuple[str, list[list[float]]]:
    """A mark's graphic type and data. On pixels that are not square, a circle is an ellipse."""
    points = mark["points"]
    if kind == "point":
        return "POINT", points
    if kind != "circle":
        return "POLYLINE", [*points, points[0]] if kind == "outline" else points
    (x, y), across = points[0], mark["radius"]
    if spacing is None or spacing.x == spacing.y:
        return "CIRCLE", [[x, y], [x + across, y]]
    down = across * spacing.x / spacing.y
    horizontal, vertical = [[x - across, y], [x + across, y]], [[x, y - down], [x, y + down]]
    return "ELLIPSE", horizontal + vertical if across >= down else vertical + horizontal


def to_image_px(graphic: str, data: list[float]) -> Mark:
    """The inverse of `from_image_px`."""
    # The shortest decimal that gives the same 32-bit float is the one that was written.
    points = np.array(data, np.float32).astype(str).astype(float).reshape(-1, 2)
    if graphic in ("CIRCLE", "ELLIPSE"):
        centre = points[0] if graphic == "CIRCLE" else points.mean(axis=0).round(6)
        radius = round(float(points[:, 0].max() - centre[0]), 6)
        return {"points": [centre.tolist()], "radius": radius}
    closed = len(points) > 3 and (points[0] == points[-1]).all()
    return {"points": (points[:-1] if closed else points).tolist()}


def read(file: File, context: Context) -> Iterator[Record]:
    try:
        record = _record(parse(file.content), file.name)
    except InputError as error:
        raise InputError(f"{file.name}: {error}.") from None
    except Exception as error:
        # pydicom parses on first use, and raises a dozen types for a damaged file.
        raise InputError(f"{file.name}: the DICOM report is damaged or cut short.") from error
    yield record


def _record(report: pydicom.Dataset, where: str) -> Record:
    if report.get("Modality") != "SR":
        raise InputError("this DICOM file is not a report. Add images on the cases page")
    if report.get("Manufacturer") != "Fiducial":
        raise InputError("only DICOM reports that Fiducial wrote can be imported")
    groups = {}
    for group in report.ContentSequence[-1].ContentSequence:
        identifier, _, *items = group.ContentSequence
        groups[str(identifier.TextValue)] = {_name(item): item for item in items}

    # The reading's facts are written last, so a file that has them has all its marks.
    facts = {key: _value(item).value for key, item in groups.pop(_READING).items()}
    if facts["mode"] not in get_args(Mode) or facts["source"] not in get_args(Source):
        raise InputError("the report's mode or source is unknown")
    values = {key: _value(item) for key, item in groups.pop(_VALUES, {}).items()}
    answers = {key: _value(item).value for key, item in groups.pop(_ANSWERS, {}).items()}
    return Record(
        case=str(facts["case"]),
        reader=str(facts.get("reader", "")),
        marks={key: _mark(items) for key, items in groups.items()},
        round=int(facts["round"] or 1),
        mode=cast(Mode, facts["mode"]),
        source=cast(Source, facts["source"]),
        # Values beside marks were computed from them, and will be again.
        values={} if groups else values,
        answers={key: answer for key, answer in answers.items() if answer is not None},
        seconds=None if (seconds := facts.get("seconds")) is None else float(seconds),
        where=where,
    )


def _name(item: pydicom.Dataset) -> str:
    concept = item.ConceptNameCodeSequence[0]
    return str(concept.get("CodeValue") or concept.LongCodeValue)


def _value(item: pydicom.Dataset) -> Value:
    if item.ValueType == "TEXT":
        text = str(item.TextValue)
        note = text.removeprefix("undefined: ")
        return Value(text) if note == text else Value(None, note=note)
    measured = item.MeasuredValueSequence[0]
    unit = measured.MeasurementUnitsCodeSequence[0].CodeMeaning
    return Value(float(measured.FloatingPointValue), "" if unit == "no units" else unit)


def _mark(items: Mapping[str, pydicom.Dataset]) -> Mark:
    mark: Mark = {"points": []}
    if "visible" not in items:
        (region,) = (item for item in items.values() if item.ValueType == "SCOORD")
        mark = to_image_px(region.GraphicType, region.GraphicData)
    if "origin" in items and (origin := items["origin"].TextValue) in get_args(Origin):
        mark["origin"] = origin
    return mark
