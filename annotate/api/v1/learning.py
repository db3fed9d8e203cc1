"""A study's models and their suggestions."""

from typing import Any

from django.db.models import QuerySet
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404
from rest_framework import serializers as s

from annotate.api.pagination import Paging
from annotate.api.routing import STUDY, Routes
from annotate.api.shapes import Id, JobStatus, MarksField, Number, Shape, json_of
from annotate.api.v1.results import SEE_RESULTS
from annotate.jobs.models import Job
from annotate.learning import loop, transfer, versions
from annotate.learning.cards import Score
from annotate.learning.corrections import recent_corrections
from annotate.learning.models import ModelVersion, Suggestion
from annotate.studies.blinding import not_hidden, note_results_seen
from annotate.studies.models import Member, Role
from morphometry.errors import InputError

routes = Routes("Models")

MODELS = f"{STUDY}models/"
MODEL = f"{MODELS}<int:number>/"
TRAINABLE = [kind for kind in ModelVersion.Kind.values if kind != ModelVersion.Kind.OUTSIDE]


class ListedModel(s.ModelSerializer[ModelVersion]):
    can_suggest = s.BooleanField(help_text="Whether its weights are here.")

    class Meta:
        model = ModelVersion
        fields = [
            *("number", "name", "kind", "is_current", "can_suggest", "created_at", "withdrawn_at")
        ]


class ModelCard(Shape):
    """An outside model's is empty."""

    films = s.IntegerField(required=False, help_text="How many it learned from.")
    patients = s.IntegerField(required=False)
    seconds = Number(required=False)
    scores = json_of(dict[str, Score], required=False, help_text="On patients it has not seen.")
    verdict = s.CharField(required=False)


class Training(Shape):
    kind = s.ChoiceField(TRAINABLE, default=ModelVersion.Kind.QUICK.value)


class ModelFile(Shape):
    file = s.FileField()


class OtherStudy(Shape):
    study = s.SlugField(help_text="Another study that you manage.")


class OneCase(Paging):
    case = Id(required=False)


class StoredSuggestion(Shape):
    case = s.IntegerField(source="case_id")
    marks = MarksField()
    values = json_of(dict[str, list[float | str | None]], help_text="`[value, unit, note]`.")
    flags = s.ListField(child=s.CharField())
    seconds = Number(allow_null=True)


class Correction(Shape):
    input = s.CharField(source="label")
    shown = s.IntegerField()
    share_corrected = Number()
    median_move = Number(allow_null=True)


class Corrections(Shape):
    readings = s.IntegerField()
    unit = s.CharField()
    by_input = Correction(many=True)


@routes.get(MODELS, *SEE_RESULTS, query=Paging, reply=ListedModel, key="number")
def list_models(member: Member) -> QuerySet[ModelVersion]:
    """The study's model versions."""
    return member.study.model_versions.all()


@routes.post(f"{MODELS}train/", Role.MANAGER, body=Training, reply=JobStatus, status=202)
def train_model(member: Member, *, kind: str) -> Job:
    """Train on the consensus. The result becomes current if it is no worse."""
    return loop.start_training(study=member.study, actor=member, kind=kind)


@routes.post(f"{MODELS}import/", Role.MANAGER, body=ModelFile, reply=ListedModel, status=201)
def import_model(member: Member, *, file: Any) -> ModelVersion:
    """Add an exported model, and make it current."""
    if file.size > transfer.LARGEST_FILE:
        raise InputError(f"A model's file has at most {transfer.LARGEST_FILE // 10**6} MB.")
    return transfer.import_model(study=member.study, actor=member, data=file.read())


@routes.post(f"{MODELS}pin/", Role.MANAGER, body=OtherStudy, reply=ListedModel, status=201)
def pin_model(member: Member, *, study: str) -> ModelVersion:
    """Copy another study's current model, and make it current here."""
    for source in versions.pinnable(member):
        if source.study.slug == study:
            return transfer.pin_model(study=member.study, actor=member, source=source)
    raise InputError("That study has no model that is available to you and suits this protocol.")


@routes.get(f"{MODELS}corrections/", *SEE_RESULTS, reply=Corrections, results=True)
def get_corrections(member: Member) -> object:
    """How often, and how far, readers have lately corrected the suggestions."""
    return recent_corrections(member.study)


@routes.get(f"{MODEL}card/", *SEE_RESULTS, reply=ModelCard, results=True)
def get_model_card(member: Member, number: int) -> object:
    """How a version was trained, and how it scored."""
    return _version(member, number).card


@routes.post(f"{MODEL}make-current/", Role.MANAGER, reply=ListedModel)
def make_model_current(member: Member, number: int) -> ModelVersion:
    """Have this version pre-fill assisted rounds, or pin it in a validation study."""
    version = _version(member, number)
    versions.make_current(version=version, actor=member)
    return version


@routes.get(f"{MODEL}file/", Role.MANAGER, file="application/octet-stream", results=True)
def export_model(member: Member, number: int) -> HttpResponse:
    """A version's weights, protocol and card, as one safetensors file."""
    if not (version := _version(member, number)).can_suggest:
        raise Http404
    data = transfer.export_model(version=version, actor=member)
    return HttpResponse(data, "application/octet-stream")


@routes.get(
    f"{MODEL}suggestions/",
    *SEE_RESULTS,
    query=OneCase,
    reply=StoredSuggestion,
    key="case_id",
    results=True,
)
def list_suggestions(member: Member, number: int, **filters: int) -> QuerySet[Suggestion]:
    """A version's unreviewed marks, less those for the cases that you may still read blind."""
    suggestions = Suggestion.objects.published().filter(model_version=_version(member, number))
    note_results_seen(member)
    return suggestions.filter(**filters).filter(not_hidden(member)).defer("embedding")


def _version(member: Member, number: int) -> ModelVersion:
    return get_object_or_404(member.study.model_versions, number=number)
