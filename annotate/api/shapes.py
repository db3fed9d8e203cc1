"""The serializers and fields that several parts of the API share."""

import math
from collections.abc import Mapping
from functools import partial
from typing import Any, TypeVar

from django.forms import BaseForm
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers as s

from annotate.cases.calibration import check_spacing
from annotate.jobs.models import Job
from morphometry.marks import Answers, Marks, Spacing
from morphometry.protocols.reading import Drawing, Excluded, FailedCheck, Value

MOST_AT_ONCE = 10_000
F = TypeVar("F", bound=BaseForm)


class Shape(s.Serializer[Any]):
    # A mistyped name would otherwise be dropped, and its default used without a word.
    def to_internal_value(self, data: Any) -> Any:
        if isinstance(data, Mapping) and (unknown := data.keys() - self.fields.keys()):
            raise s.ValidationError(dict.fromkeys(sorted(unknown), "There is no such field."))
        return super().to_internal_value(data)


class Number(s.FloatField):
    def to_internal_value(self, data: Any) -> float:
        if not math.isfinite(number := super().to_internal_value(data)):
            self.fail("invalid")
        return number


class Text(s.CharField):
    """Kept exactly as it was sent."""

    def __init__(self, **options: Any) -> None:
        super().__init__(trim_whitespace=False, **options)


def json_of(hint: object, **options: Any) -> Any:
    """JSON that the schema describes by a type. Whatever takes it in has to check it."""
    field = extend_schema_field(hint)(type("Json", (s.JSONField,), {}))  # type: ignore[arg-type]
    return field(**options)


def valid(form: F) -> F:
    """For input whose rules live in a page's form."""
    if not form.is_valid():
        raise s.ValidationError(
            {name.replace("__all__", "request"): str(e[0]) for name, e in form.errors.items()}
        )
    return form


Id = partial(s.IntegerField, min_value=1, max_value=2**53)
Count = partial(s.IntegerField, min_value=0, max_value=10**7)
MarksField = partial(json_of, Marks)
AnswersField = partial(json_of, Answers)
ObjectField = partial(json_of, dict[str, Any])
ParametersField = partial(json_of, dict[str, float | list[float]])


def ids(**options: Any) -> s.ListField:
    return s.ListField(child=Id(), max_length=MOST_AT_ONCE, **options)


class PixelSize(Shape):
    """The size of a pixel, in millimetres."""

    x = Number()
    y = Number()

    def to_internal_value(self, data: Any) -> Spacing:
        return check_spacing(Spacing(**super().to_internal_value(data)))


class Film(Shape):
    """An image's size and scale. Nothing in it identifies the case."""

    width = s.IntegerField()
    height = s.IntegerField()
    bits = s.IntegerField()
    levels = s.IntegerField(help_text="How many sizes its pixels come in, each half the last.")
    window = s.ListField(child=Number(), help_text="The values to show as black and as white.")
    spacing = json_of(dict[str, float | str] | None, help_text="`x` and `y` in mm, and `source`.")


class Evaluation(Shape):
    values = json_of(list[Value], help_text="Empty for a blind reader.")
    constructions = json_of(list[Drawing])
    warnings = json_of(list[FailedCheck])
    exclusions = json_of(list[Excluded])
    derived = MarksField()


class JobStatus(s.ModelSerializer[Job]):
    """Background work. Ask again until its state is neither `queued` nor `running`."""

    class Meta:
        model = Job
        fields = ["id", "title", "state", "progress", "message", "created_at", "finished_at"]


class Counted(Shape):
    cases = s.IntegerField(help_text="How many cases it applied to.")


class Error(Shape):
    code = s.CharField(help_text="For programs, such as `invalid`, `blinded` or `not_found`.")
    detail = s.CharField(help_text="For people.")
    fields = s.DictField(child=s.CharField(), help_text="Faults by place.")  # type: ignore[assignment]
