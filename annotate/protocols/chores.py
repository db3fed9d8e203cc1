"""Deleting the films that belong to no study."""

from collections.abc import Iterable
from datetime import timedelta

from django.core.files.storage import default_storage
from django.utils import timezone

from annotate.protocols.models import LooseFilm

# The page promises "within a day", and chores come round only now and then.
KEPT_FOR = timedelta(hours=23)


def do_chores() -> None:
    discard_films(LooseFilm.objects.filter(created_at__lt=timezone.now() - KEPT_FOR))


def discard_films(films: Iterable[LooseFilm]) -> None:
    for film in films:
        default_storage.delete(film.file_name)
        film.delete()
