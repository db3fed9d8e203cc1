"""The few DICOM tags that are kept. Whatever is not read here is discarded with the file."""

import math
import re
from datetime import date

from pydicom import Dataset
from pydicom.multival import MultiValue

from morphometry.imaging.ages import OLDEST_AGE
from morphometry.imaging.radiograph import Identifiers, SpacingSource
from morphometry.marks import Spacing

_TEXT_TAGS = {
    "modality": "Modality",
    "body_part": "BodyPartExamined",
    "view": "ViewPosition",
    "manufacturer": "Manufacturer",
    "species": "PatientSpeciesDescription",
    "breed": "PatientBreedDescription",
}
_FRAME_GROUPS = (
    "FramePixelDataPropertiesSequence",
    "PixelMeasuresSequence",
    "FrameVOILUTSequence",
    "PixelValueTransformationSequence",
)
_SEXES = {"M": "male", "F": "female", "O": "other"}
_SIDES = {"L": "left", "R": "right", "B": "both"}
_YEARS_PER_UNIT = {"D": 1 / 365.25, "W": 7 / 365.25, "M": 1 / 12, "Y": 1, "": 1}


def text(dataset: Dataset, keyword: str) -> str:
    return str(dataset.get(keyword) or "").replace("\0", "").strip()


def numbers(dataset: Dataset, keyword: str) -> list[float]:
    """A tag's values, or none if one of them is not a finite number."""
    try:
        value = dataset.get(keyword)
        items = value if isinstance(value, MultiValue) else [value]
        # Some devices write decimals as their locale does.
        parsed = [float(str(item).replace(",", ".")) for item in items]
    except ValueError:
        return []
    return parsed if all(map(math.isfinite, parsed)) else []


def first(dataset: Dataset, keyword: str) -> float | None:
    return next(iter(numbers(dataset, keyword)), None)


def adopt_frame_tags(dataset: Dataset, index: int) -> None:
    """Move an enhanced object's scale and greys for one frame to where other files have them."""
    shared = dataset.get("SharedFunctionalGroupsSequence") or []
    per_frame = dataset.get("PerFrameFunctionalGroupsSequence") or []
    for groups in (*shared[:1], *per_frame[index : index + 1]):
        for keyword in _FRAME_GROUPS:
            for item in (groups.get(keyword) or [])[:1]:
                dataset.update(item)


def spacing(dataset: Dataset) -> tuple[Spacing | None, SpacingSource]:
    """The best scale that the file offers (PS3.3 10.7.1.1), and where it comes from."""
    pixel = _spacing(dataset, "PixelSpacing")
    imager = _spacing(dataset, "ImagerPixelSpacing")
    marked = text(dataset, "PixelSpacingCalibrationType").upper() in {"GEOMETRY", "FIDUCIAL"}
    if pixel == (1, 1) and not marked:
        # What software writes when it must write something.
        pixel = None if imager or text(dataset, "Modality") not in {"CT", "MR"} else pixel
    if pixel and (marked or (imager and not _same(pixel, imager))):
        return pixel, "calibrated"
    if imager and imager != (1, 1):
        factor = first(dataset, "EstimatedRadiographicMagnificationFactor")
        if factor is not None and factor >= 1:
            return Spacing(imager.x / factor, imager.y / factor), "magnification_corrected"
        return imager, "detector"
    return (pixel, "pixel_spacing") if pixel else (None, "none")


def pixel_aspect(dataset: Dataset) -> float:
    """A pixel's height over its width, as a file without a spacing states it."""
    sides = _spacing(dataset, "PixelAspectRatio")
    return sides.y / sides.x if sides else 1


def _spacing(dataset: Dataset, keyword: str) -> Spacing | None:
    values = numbers(dataset, keyword)
    if len(values) not in (1, 2) or min(values) <= 0:
        return None
    # DICOM gives the distance between rows first.
    return Spacing(x=values[-1], y=values[0])


def _same(one: Spacing, other: Spacing) -> bool:
    """Equal but for the rounding of a decimal string."""
    return all(math.isclose(a, b, rel_tol=1e-4) for a, b in zip(one, other, strict=True))


def metadata(dataset: Dataset) -> dict[str, str | float]:
    """What a cohort table needs. Age is in years and weight in kilograms."""
    found: dict[str, str | float | None] = {
        "age": _age(dataset),
        "sex": _SEXES.get(text(dataset, "PatientSex").upper()),
        "side": _SIDES.get(text(dataset, "ImageLaterality") or text(dataset, "Laterality")),
        "weight": first(dataset, "PatientWeight"),
        **{key: text(dataset, keyword)[:64] for key, keyword in _TEXT_TAGS.items()},
    }
    return {key: value for key, value in found.items() if value}


def _age(dataset: Dataset) -> float | None:
    if stated := re.fullmatch(r"(\d{1,3})([DWMY]?)", text(dataset, "PatientAge").upper()):
        years = int(stated[1]) * _YEARS_PER_UNIT[stated[2]]
    else:
        try:
            born = date.fromisoformat(text(dataset, "PatientBirthDate"))
            years = (date.fromisoformat(text(dataset, "StudyDate")) - born).days / 365.25
        except ValueError:
            return None
    return min(round(years, 1), OLDEST_AGE) if 0 < years < 120 else None


def identifiers(dataset: Dataset) -> Identifiers:
    return Identifiers(
        patient_id=text(dataset, "PatientID"),
        institution=text(dataset, "IssuerOfPatientID") or text(dataset, "InstitutionName"),
        accession=text(dataset, "AccessionNumber"),
        instance_uid=text(dataset, "SOPInstanceUID"),
    )
