from typing import Self

from django.db import models
from django.db.models import Q

from annotate.studies.models import Study
from morphometry.marks import Spacing


class CaseQuerySet(models.QuerySet["Case"]):
    def included(self) -> Self:
        """The cases that count: not excluded, and not set aside for a concordance round."""
        return self.filter(exclusion_reason="", for_concordance=False)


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

    width = models.PositiveIntegerField()
    height = models.PositiveIntegerField()
    spacing_x_mm = models.FloatField(null=True, blank=True)
    spacing_y_mm = models.FloatField(null=True, blank=True)
    spacing_source = models.CharField(
        max_length=30, choices=SpacingSource, default=SpacingSource.NONE
    )

    exclusion_reason = models.CharField(max_length=200, blank=True)
    for_concordance = models.BooleanField(default=False)
    created_at = models.DateTimeField(auto_now_add=True)

    objects = CaseQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["study", "name"], name="one_case_per_name"),
            models.CheckConstraint(
                condition=Q(spacing_source="none", spacing_x_mm=None, spacing_y_mm=None)
                | Q(~Q(spacing_source="none"), spacing_x_mm__gt=0, spacing_y_mm__gt=0),
                name="spacing_has_a_source",
            ),
        ]
        indexes = [models.Index(fields=["study", "patient_key"])]

    def __str__(self) -> str:
        return f"Case {self.pk}"

    @property
    def spacing_mm(self) -> Spacing | None:
        if self.spacing_x_mm is None or self.spacing_y_mm is None:
            return None
        return Spacing(self.spacing_x_mm, self.spacing_y_mm)
