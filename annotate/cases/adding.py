"""Adding one image to a study."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import QuerySet

from annotate.analysis.refresh import invalidate
from annotate.cases import films, patients
from annotate.cases.calibration import check_spacing, spacing_fields
from annotate.cases.models import Alias, Case
from annotate.cases.names import case_named, printable
from annotate.site.prepared import Parameter, prepared
from annotate.studies.models import Study
from morphometry.errors import InputError
from morphometry.imaging import Radiograph
from morphometry.imaging.tiles import build_pyramid
from morphometry.marks import Spacing

Addition = Literal["added", "alias", "present"]
_SQUARE_WITHIN = 0.002
"""Taking such pixels for square moves no angle by more than about a tenth of a degree."""


@dataclass(frozen=True)
class Prepared:
    """An image in the form that is stored. Making one is the slow part, and needs no database."""

    fields: dict[str, Any]
    content: bytes
    is_jpeg: bool


def add_image(
    *, study: Study, name: str, image: Radiograph, spacing: Spacing | None = None
) -> tuple[Case, Addition]:
    """Add a case, unless the study has these pixels; then `name` becomes an alias of theirs.

    A name that other pixels have gets a suffix. After the last image, call `schedule_learning`.
    """
    return store(study=study, names=[printable(name)[:240]], image=prepare(image, spacing))


def prepare(image: Radiograph, spacing: Spacing | None = None) -> Prepared:
    digest = image.digest()
    scale = spacing_fields(image.spacing, image.spacing_source)
    if spacing:
        scale = spacing_fields(check_spacing(spacing), "manual", {"method": "typed"})
    elif not image.spacing and abs(image.pixel_aspect - 1) > _SQUARE_WITHIN:
        raise InputError(
            f"its pixels are {image.pixel_aspect:.4g} times as tall as they are wide and it has no "
            "scale, so its angles would be wrong: add it to a study with a pixel size for x and y"
        )
    fields = {
        "width": image.width,
        "height": image.height,
        "bits": image.bits,
        "darkest": int(image.pixels.min()),
        "brightest": int(image.pixels.max()),
        "window_black": image.window[0],
        "window_white": image.window[1],
        "burned_in": image.burned_in,
        "pixel_digest": digest,
        "metadata": image.metadata | ({"frame": image.frame} if image.frames > 1 else {}),
        "file_spacing": [*image.spacing, image.spacing_source] if image.spacing else [],
        **scale,
        **patients.file_keys(image.identifiers, digest),
    }
    return Prepared(fields, image.jpeg or build_pyramid(image.pixels), is_jpeg=bool(image.jpeg))


def store(
    *, study: Study, names: Sequence[str], image: Prepared, file_digest: str = ""
) -> tuple[Case, Addition]:
    """Store an image, whole or not at all, under the first of `names` that is free."""
    case = Case(study=study, file_digest=file_digest, **image.fields)
    names = [*names, f"{names[0]}-{case.pixel_digest!s:.12}"]
    # The file is written first, so that the database's one write lock is not held meanwhile.
    file = films.save_file(case, image.content, ".jpg" if image.is_jpeg else ".tiles")
    case.jpeg_file, case.pyramid_file = (file, "") if image.is_jpeg else ("", file)
    addition = None
    try:
        case, addition = _insert(case, names)
    finally:
        if addition != "added":
            default_storage.delete(file)
    return case, addition


@transaction.atomic
def _insert(case: Case, names: Sequence[str]) -> tuple[Case, Addition]:
    # Names span two tables, so no constraint can settle a race for one.
    [study] = _held(case.study_id)
    study.require_unlocked()
    twin = _with_pixels.first(study.pk, case.pixel_digest)
    if twin and case.burned_in and not twin.checked_for_text:
        # The same pixels show the same text, whichever of their files says so.
        twin.burned_in = True
        twin.save(update_fields=["burned_in"])
    for name in names:
        owner = case_named(case.study, name)
        if twin and owner == twin:
            return twin, "present"
        if twin and not owner:
            Alias.objects.create(study=case.study, case=twin, name=name)
            return twin, "alias"
        if not twin and not (owner and owner.width):
            case.name = name
            if owner:
                _take_place(case, owner)
            case.save()
            return case, "added"
    raise InputError("every name that this image could have is taken: rename the file")


@prepared
def _held(study: Parameter) -> QuerySet[Study]:
    return Study.objects.select_for_update(no_key=True).filter(pk=study)


@prepared
def _with_pixels(study: Parameter, digest: Parameter) -> QuerySet[Case]:
    return Case.objects.filter(study=study, pixel_digest=digest)


def _take_place(case: Case, imageless: Case) -> None:
    """Give its image to a case that a table of values made, keeping what was said of it."""
    for field in ("pk", "name", "split", "exclusion_reason", "for_concordance", "created_at"):
        setattr(case, field, getattr(imageless, field))
    if not case.patient_id_key:
        case.patient_key = imageless.patient_key
    case.metadata = case.metadata | imageless.metadata
    invalidate(case.study, Case.objects.filter(pk=case.pk))
