"""Films outside any study. Only their pixels and scale are kept, and only for a day."""

from dataclasses import replace
from uuid import UUID

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.shortcuts import get_object_or_404

from annotate.accounts.models import User
from annotate.cases.adding import prepare
from annotate.cases.models import Case
from annotate.protocols.chores import discard_films
from annotate.protocols.models import LooseFilm
from morphometry.imaging import Radiograph

MOST_PER_USER = 10
_PICTURE = (
    *("width", "height", "bits", "darkest", "brightest", "window_black", "window_white"),
    *("pixel_digest", "file_spacing", "spacing_x_mm", "spacing_y_mm", "spacing_source"),
)


def keep_film(*, owner: User, image: Radiograph) -> LooseFilm:
    prepared = prepare(replace(image, jpeg=None))
    # The row comes first, so that no crash leaves a file that nothing would delete.
    film = LooseFilm.objects.create(
        owner=owner, picture={name: prepared.fields[name] for name in _PICTURE}
    )
    default_storage.save(film.file_name, ContentFile(prepared.content))
    discard_films(LooseFilm.objects.filter(owner=owner).order_by("-created_at")[MOST_PER_USER:])
    return film


def film_or_404(owner: User, token: UUID) -> LooseFilm:
    return get_object_or_404(LooseFilm, token=token, owner=owner)


def as_case(film: LooseFilm) -> Case:
    """An unsaved case, for the code that serves and calibrates a study's films."""
    return Case(**film.picture, pyramid_file=film.file_name)
