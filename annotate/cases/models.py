from typing import Self

from django.db import models
from django.db.models import Q

from annotate.studies.models import Study
from morphometry.marks import Spacing


class CaseQuerySet(models.QuerySet["Case"]):
    def included(self) -> Self:
        """The cases that count: not excluded, and not set aside for a concordance round."""
        return self.filter(exclusion_reason="", for_concordance=False)

    def readable(self) -> Self:
        """The cases that have an image. One that came from a table of values has no width."""
        return self.filter(width__gt=0)


class Case(models.Model):
    """One image with its calibration, its patient key and its metadata."""

    class Split(models.TextChoices):
        TRAIN = "train"
        VALIDATION = "validation"
        TEST = "test"

    class SpacingSource(models.TextChoices):
        MANUAL = "manual", "set by hand"
        CALIBRATED = "calibrated", "calibrated in the DICOM file"
        MAGNIFICATION_CORRECTED = "magnification_corrected", "corrected for magnification"
        DETECTOR = "detector", "at the detector, so anatomy is magnified"
        PIXEL_SPACING = "pixel_spacing", "the DICOM pixel spacing"
        NONE = "none", "no scale"

    study = models.ForeignKey(Study, on_delete=models.CASCADE, related_name="cases")
    name = models.CharField(max_length=255, help_text="May name the patient: for managers only.")
    patient_key = models.CharField(max_length=64, help_text="Opaque; one patient's films share it.")
    split = models.CharField(max_length=10, choices=Split, blank=True)
    metadata = models.JSONField(default=dict, blank=True)

    patient_id_key = models.CharField(max_length=32, blank=True, help_text="A keyed hash.")
    institution_key = models.CharField(max_length=32, blank=True, help_text="A keyed hash.")
    accession_key = models.CharField(max_length=32, blank=True, help_text="A keyed hash.")

    width = models.PositiveIntegerField(default=0)
    height = models.PositiveIntegerField(default=0)
    bits = models.PositiveSmallIntegerField(default=8)
    darkest = models.PositiveIntegerField(default=0)
    brightest = models.PositiveIntegerField(default=255)
    window_black = models.FloatField(default=0)
    window_white = models.FloatField(default=255)
    burned_in = models.BooleanField(
        default=False, help_text="The file says that it shows identifying text; nobody has checked."
    )
    checked_for_text = models.BooleanField(
        default=False, db_default=False, help_text="A manager has cleared `burned_in`."
    )
    revision = models.PositiveIntegerField(default=0, help_text="Counts changes to the pixels.")
    # Null, not empty, so that cases without an image do not collide.
    pixel_digest = models.CharField(max_length=64, null=True, blank=True)  # noqa: DJ001
    file_digest = models.CharField(max_length=80, blank=True, help_text="Lets an import resume.")
    jpeg_file = models.CharField(max_length=200, blank=True)
    pyramid_file = models.CharField(max_length=200, blank=True)

    spacing_x_mm = models.FloatField(null=True, blank=True)
    spacing_y_mm = models.FloatField(null=True, blank=True)
    spacing_source = models.CharField(
        max_length=30, choices=SpacingSource, default=SpacingSource.NONE
    )
    calibration = models.JSONField(
        default=dict, blank=True, help_text="How a manual scale was found."
    )
    file_spacing = models.JSONField(
        default=list, blank=True, help_text="The file's own x, y and source, to go back to."
    )

    exclusion_reason = models.CharField(max_length=200, blank=True)
    for_concordance = models.BooleanField(default=False)
    created_at = models.DateTimeField(auto_now_add=True)

    objects = CaseQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["study", "name"], name="one_case_per_name"),
            models.UniqueConstraint(fields=["study", "pixel_digest"], name="one_case_per_image"),
            models.CheckConstraint(
                condition=Q(spacing_source="none", spacing_x_mm=None, spacing_y_mm=None)
                | Q(~Q(spacing_source="none"), spacing_x_mm__gt=0, spacing_y_mm__gt=0),
                name="spacing_has_a_source",
            ),
        ]
        indexes = [
            models.Index(fields=["study", "patient_key"]),
            models.Index(fields=["study", "file_digest"]),
            # Covers the counts on the cases page.
            models.Index(fields=["study", "spacing_source", "burned_in"]),
            # Covers a pass over the cases that count, as the queue and the blinding make.
            models.Index(
                fields=["study", "exclusion_reason", "id", "for_concordance", "width", "burned_in"],
                name="cases_that_count",
            ),
        ]

    def __str__(self) -> str:
        return f"Case {self.pk}"

    @property
    def spacing_mm(self) -> Spacing | None:
        if self.spacing_x_mm is None or self.spacing_y_mm is None:
            return None
        return Spacing(self.spacing_x_mm, self.spacing_y_mm)

    @property
    def folder(self) -> str:
        """Named after the image, so that erasing it also finds what a crashed import left."""
        return f"{Study(pk=self.study_id).folder}/films/{str(self.pixel_digest)[:32]}"


class Alias(models.Model):
    """A further name under which a case's pixels were imported."""

    study = models.ForeignKey(Study, on_delete=models.CASCADE, related_name="+")
    case = models.ForeignKey(Case, on_delete=models.CASCADE, related_name="aliases")
    name = models.CharField(max_length=255)

    class Meta:
        verbose_name_plural = "aliases"
        constraints = [models.UniqueConstraint(fields=["study", "name"], name="one_alias_per_name")]

    def __str__(self) -> str:
        return f"Alias {self.pk}"
