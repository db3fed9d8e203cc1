"""Removing text that is burnt into a film."""

import math
from functools import partial

from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import F, QuerySet

from annotate.analysis import erasure as reports
from annotate.cases import films
from annotate.cases.models import Case
from annotate.exchange import erasure as exports
from annotate.studies import audit
from annotate.studies.models import Member, Study
from morphometry.errors import InputError
from morphometry.imaging.tiles import build_pyramid

Box = tuple[float, float, float, float]
"""Left, top, right and bottom, in pixels of the stored image."""


def black_out(*, case: Case, box: Box, actor: Member | None) -> None:
    """Overwrite every pixel that the box touches, for good.

    The case keeps its digest, so importing the file again does not bring the text back. A locked
    study is no obstacle, since a leak must always be removable.
    """
    left, top, right, bottom = box
    if not (0 <= left < right <= case.width and 0 <= top < bottom <= case.height):
        raise InputError("Drag a rectangle inside the image.")
    case.refresh_from_db()
    earlier = films.files_in(case.folder)
    pixels = films.load_pixels(case).copy()
    pixels[int(top) : math.ceil(bottom), int(left) : math.ceil(right)] = case.darkest
    file = films.save_file(case, build_pyramid(pixels), ".tiles")
    with transaction.atomic():
        unchanged = Case.objects.filter(pk=case.pk, revision=case.revision)
        # A reader may have opened the JPEG meanwhile, and so given it a pyramid.
        earlier += filter(
            None, unchanged.select_for_update().values_list("pyramid_file", flat=True)
        )
        if unchanged.update(pyramid_file=file, jpeg_file="", revision=F("revision") + 1):
            _forget_copies(case)
            audit.record(case.study, actor, "case.blacked_out", case=case.pk)
            transaction.on_commit(partial(films.delete_files, earlier))
            return
    default_storage.delete(file)
    raise InputError("Somebody else has just changed this image. Look at it, and try again.")


def _forget_copies(case: Case) -> None:
    """Reports, exports and releases that were made earlier may show the film as it was."""
    study, cases = case.study, Case.objects.filter(pk=case.pk)
    reports.forget_cases(study, cases)
    exports.forget_images(study, cases)


def clear_burned_in_flag(*, case: Case, actor: Member | None) -> None:
    clear_burned_in_flags(study=case.study, cases=Case.objects.filter(pk=case.pk), actor=actor)


@transaction.atomic
def clear_burned_in_flags(*, study: Study, cases: QuerySet[Case], actor: Member | None) -> int:
    """Record that no identifying text is left in these films, and so release them to readers."""
    flagged = cases.filter(study=study, burned_in=True)
    ids = list(flagged.values_list("pk", flat=True))
    if ids:
        flagged.update(burned_in=False, checked_for_text=True)
        audit.record(study, actor, "cases.checked_for_text", count=len(ids), cases=ids[:20])
    return len(ids)
