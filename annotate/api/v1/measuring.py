"""Quick measure: marks and films that belong to no study."""

from typing import Any
from uuid import UUID

from django.core.files.uploadedfile import UploadedFile
from rest_framework import serializers as s

from annotate.accounts.models import User
from annotate.api.routing import Routes
from annotate.api.shapes import (
    AnswersField,
    Evaluation,
    Film,
    Id,
    JobStatus,
    MarksField,
    Number,
    PixelSize,
    Shape,
    json_of,
)
from annotate.api.v1.protocols import ProtocolChoice, protocol_of
from annotate.cases import films
from annotate.cases.calibration import spacing_fields
from annotate.cases.importing import read_upload
from annotate.cases.models import Case
from annotate.jobs.models import Job
from annotate.learning.versions import models_for
from annotate.protocols import loose, measuring
from annotate.protocols.chores import discard_films
from annotate.protocols.suggesting import ask_for_suggestion
from morphometry.marks import Spacing

routes = Routes("Quick measure")

LARGEST_SIDE = 1_000_000
"""Bounds the marks that come without a film."""


class Sheet(ProtocolChoice):
    marks = MarksField()
    answers = AnswersField(default=None)
    film = s.UUIDField(required=False, help_text="An uploaded film, for its size and scale.")
    spacing_mm = PixelSize(required=False, help_text="Without a scale, lengths are in pixels.")
    error_mm = Number(required=False, min_value=0, max_value=1000, help_text="A mark's error.")
    error_px = Number(required=False, min_value=0, max_value=1000, help_text="Without a scale.")


class Measured(Evaluation):
    values = json_of(list[measuring.Row])
    spacing_mm = PixelSize(allow_null=True)
    spacing_source = s.CharField()


class FilmFile(Shape):
    file = s.FileField()
    frame = Id(required=False, help_text="Which of a file's several frames, from 1.")


class KeptFilm(Shape):
    token = s.UUIDField()
    film = Film()


class UsableModel(Shape):
    id = s.IntegerField()
    name = s.CharField()
    study = s.CharField(source="study.slug")


class UsableModels(Shape):
    results = UsableModel(many=True)


class ModelChoice(ProtocolChoice):
    model = Id(help_text="An `id` from `/measure/models/`.")


@routes.post("measure/", body=Sheet, reply=Measured)
def measure(user: User, **sheet: Any) -> dict[str, object]:
    """Compute a protocol's values from marks, with how sensitive each is to their error."""
    choice = {name: sheet.pop(name) for name in ("protocol", "yaml", "parameters") if name in sheet}
    protocol = protocol_of(user, **choice)
    case = _picture(user, sheet.pop("film", None), sheet.pop("spacing_mm", None))
    measured = measuring.measure_film(case, measuring.Sheet(source="", **sheet), protocol)
    return {
        **measured.evaluation,
        "values": measured.rows,
        "spacing_mm": measured.spacing,
        "spacing_source": measured.scale_source,
    }


@routes.post("measure/films/", body=FilmFile, reply=KeptFilm, status=201)
def upload_loose_film(
    user: User, *, file: "UploadedFile[bytes]", frame: int | None = None
) -> dict[str, object]:
    """Keep a film's pixels and scale for a day."""
    from morphometry.imaging import read_image

    kept = loose.keep_film(owner=user, image=read_image(read_upload(file), frame=frame))
    return {"token": kept.token, "film": films.describe(loose.as_case(kept), "")}


@routes.delete("measure/films/<uuid:token>/")
def discard_loose_film(user: User, token: UUID) -> None:
    """Delete a film before its day is over."""
    discard_films([loose.film_or_404(user, token)])


@routes.post("measure/models/", body=ProtocolChoice, reply=UsableModels)
def find_models(user: User, **choice: Any) -> dict[str, object]:
    """Your studies' models that suit a protocol, less those of studies that you read blind."""
    return {"results": models_for(user, protocol_of(user, **choice))}


@routes.post("measure/films/<uuid:token>/suggest/", body=ModelChoice, reply=JobStatus, status=202)
def suggest_for_loose_film(user: User, token: UUID, *, model: int, **choice: Any) -> Job:
    """Have a model place the marks. They come in the job's `result`, and are unreviewed."""
    film, protocol = loose.film_or_404(user, token), protocol_of(user, **choice)
    return ask_for_suggestion(user=user, film=film, protocol=protocol, model=model)


def _picture(user: User, film: UUID | None, spacing: Spacing | None) -> Case:
    case = Case(width=LARGEST_SIDE, height=LARGEST_SIDE)
    if film:
        case = loose.as_case(loose.film_or_404(user, film))
    if spacing:
        vars(case).update(spacing_fields(spacing, Case.SpacingSource.MANUAL))
    return case
