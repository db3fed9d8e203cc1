"""Bringing in readings and an outside model's suggestions: as JSON, or as other tools' files."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from django.shortcuts import get_object_or_404
from rest_framework import serializers as s

from annotate.accounts.models import User
from annotate.api.routing import STUDY, Routes
from annotate.api.shapes import (
    MOST_AT_ONCE,
    Id,
    JobStatus,
    MarksField,
    Number,
    ObjectField,
    Shape,
)
from annotate.api.v1.cases import chosen_cases
from annotate.api.v1.learning import ListedModel
from annotate.exchange import uploads
from annotate.exchange.erasure import delete_uploads
from annotate.exchange.importing import Summary, import_records
from annotate.exchange.incoming import MAX_NAME_LENGTH, MAX_ROUND, Options
from annotate.exchange.models import Upload
from annotate.exchange.release_import import upload_release
from annotate.jobs.models import Job
from annotate.rounds.models import Mode
from annotate.studies.models import Member, Role
from morphometry.errors import InputError
from morphometry.formats.records import Record, Value

routes = Routes("Imports")

UPLOAD = f"{STUDY}imports/<int:pk>/"


class PlainValue(s.JSONField):
    def to_internal_value(self, data: Any) -> Value:  # type: ignore[override]
        if isinstance(data, bool) or not isinstance(data, int | float | str):
            raise s.ValidationError("A value is a number, or the name of a class.")
        return Value(data if isinstance(data, str) else float(data))


class NewSuggestion(Shape):
    case = Id()
    marks = MarksField(required=False)
    values = s.DictField(
        child=PlainValue(), required=False, help_text="Made without marks, in the protocol's units."
    )
    seconds = Number(required=False, min_value=0)

    def validate_marks(self, marks: object) -> object:
        return s.DictField().run_validation(marks)


class NewReading(NewSuggestion):
    reader = s.CharField(max_length=MAX_NAME_LENGTH, help_text="An unknown one becomes a member.")
    round = s.IntegerField(
        required=False, min_value=1, max_value=MAX_ROUND, help_text="Its number."
    )
    mode = s.ChoiceField(Mode.values, required=False, help_text="By default `blind`.")
    answers = s.DictField(required=False)


class NewReadings(Shape):
    readings = s.ListField(child=NewReading(), min_length=1, max_length=MOST_AT_ONCE)
    replace = s.BooleanField(default=False, help_text="Let those that differ be new revisions.")


class NewSuggestions(Shape):
    model = s.CharField(max_length=MAX_NAME_LENGTH, help_text="An unknown name makes a version.")
    suggestions = s.ListField(child=NewSuggestion(), min_length=1, max_length=MOST_AT_ONCE)


class ImportedReadings(Shape):
    added = s.IntegerField(source="readings")
    revised = s.IntegerField()
    unchanged = s.IntegerField()


class ImportedSuggestions(Shape):
    model = ListedModel()
    added = s.IntegerField()
    unchanged = s.IntegerField()


class Authorship(Shape):
    reader = s.CharField(required=False, max_length=MAX_NAME_LENGTH, help_text="Of all the files.")
    as_model = s.CharField(required=False, max_length=MAX_NAME_LENGTH)


class LabelFiles(Authorship):
    files = s.ListField(child=s.FileField(allow_empty_file=True), min_length=1)


class ImportOptions(Authorship):
    matches = s.DictField(
        child=s.DictField(child=s.CharField(allow_blank=True, max_length=255)),
        required=False,
        help_text="By `case`, `reader`, `landmark` or `measurement`: the study's name for each of"
        " the files' names, or an empty one to leave it out.",
    )
    skip_unknown = s.BooleanField(required=False)
    replace = s.BooleanField(required=False, help_text="Let readings that differ be revisions.")


class KeptUpload(Shape):
    id = s.IntegerField()
    study = s.CharField(source="study.slug")
    job = JobStatus(allow_null=True)
    imported = s.BooleanField()
    preview = ObjectField(help_text="What it would add, and any `unknown` names.")


class ReleaseFile(Shape):
    file = s.FileField()


@routes.post(f"{STUDY}imports/readings/", Role.MANAGER, body=NewReadings, reply=ImportedReadings)
def import_readings(member: Member, *, readings: list[dict[str, Any]], replace: bool) -> Summary:
    """Store many readings: all of them, or none. Sending them again adds nothing."""
    records = _records(member, "readings", readings)
    options = Options(replace=replace)
    return import_records(study=member.study, records=records, options=options, actor=member)


@routes.post(f"{STUDY}suggestions/", Role.MANAGER, body=NewSuggestions, reply=ImportedSuggestions)
def post_suggestions(
    member: Member, *, model: str, suggestions: list[dict[str, Any]]
) -> dict[str, object]:
    """Store an outside model's marks or values: all of them, or none.

    A suggestion never changes, so other marks for the same case need another model's name.
    The report scores the model. To have it pre-fill assisted rounds, make it current.
    """
    study = member.study
    records = _records(member, "suggestions", suggestions, reader=model, source="model")
    summary = import_records(study=study, records=records, options=Options(), actor=member)
    version = study.model_versions.get(name=summary.models[0])
    return {"model": version, "added": summary.suggestions, "unchanged": summary.unchanged}


@routes.post(f"{STUDY}imports/", Role.MANAGER, body=LabelFiles, reply=KeptUpload, status=202)
def upload_labels(member: Member, *, files: list[Any], **options: Any) -> Upload:
    """Send tables or another tool's files, and have a job preview what they would add."""
    return uploads.upload_readings(study=member.study, files=files, options=Options(**options))


@routes.get(UPLOAD, Role.MANAGER, reply=KeptUpload)
def get_upload(member: Member, pk: int) -> Upload:
    """An upload's preview, or the outcome of its import."""
    return get_object_or_404(member.study.label_uploads, pk=pk)


@routes.delete(UPLOAD, Role.MANAGER)
def discard_upload(member: Member, pk: int) -> None:
    """Delete an upload without importing it."""
    delete_uploads(member.study.label_uploads.filter(pk=_waiting(member, pk).pk))


@routes.post(f"{UPLOAD}preview/", Role.MANAGER, body=ImportOptions, reply=JobStatus, status=202)
def preview_upload(member: Member, pk: int, **options: Any) -> Job | None:
    """Preview an upload again, with these options changed."""
    upload = _waiting(member, pk)
    uploads.request_preview(upload=upload, options=replace(Options(**upload.options), **options))
    return upload.job


@routes.post(f"{UPLOAD}store/", Role.MANAGER, body=ImportOptions, reply=JobStatus, status=202)
def store_upload(member: Member, pk: int, **options: Any) -> Job | None:
    """Import all of an upload or none of it, with these options changed."""
    upload = _waiting(member, pk)
    chosen = replace(Options(**upload.options), **options)
    uploads.request_import(upload=upload, options=chosen, actor=member)
    return upload.job


@routes.post("releases/import/", body=ReleaseFile, reply=KeptUpload, status=202)
def import_release(user: User, *, file: Any) -> Upload:
    """Make a study from a release."""
    return upload_release(file=file, owner=user)


def _records(
    member: Member, field: str, entries: list[dict[str, Any]], **shared: Any
) -> Iterator[Record]:
    cases = chosen_cases(member, [entry["case"] for entry in entries])
    names = dict(cases.values_list("pk", "name"))
    for position, entry in enumerate(entries):
        named: dict[str, Any] = entry | {"case": names[entry["case"]]}
        yield Record(**named, **shared, where=f"{field}.{position}")


def _waiting(member: Member, pk: int) -> Upload:
    upload = get_upload(member, pk)
    if upload.imported:
        raise InputError("These files have been imported.")
    if upload.job and upload.job.is_active:
        raise InputError("A job is at work on these files. Wait for it.")
    return upload
