"""A film as one lossless image, for clients that have no use for tiles."""

from django.http import Http404, HttpResponse
from rest_framework import serializers as s

from annotate.api.shapes import Shape
from annotate.cases import films
from annotate.cases.models import Case

PNG = "image/png"


class Level(Shape):
    level = s.IntegerField(
        min_value=0, default=0, help_text="How many times to halve it. Marks are in level 0."
    )


def png_response(case: Case, level: int) -> HttpResponse:
    """The stored pixels at their own depth, with no metadata and no name."""
    from morphometry.imaging.pictures import to_png

    if not case.pixel_digest or level >= films.describe(case, "")["levels"]:
        raise Http404
    return HttpResponse(to_png(films.load_pixels(case, level=level)), PNG)
