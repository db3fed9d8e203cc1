from django.db import models

from annotate.cases.models import Case
from annotate.jobs.models import Job
from annotate.reading.models import Reading
from annotate.studies.models import Study


class Results(models.Model):
    """A protocol's measurements, each by its key."""

    values = models.JSONField(default=dict, help_text="Null where undefined.")
    units = models.JSONField(default=dict)
    notes = models.JSONField(default=dict, help_text="Why a value is undefined.")

    class Meta:
        abstract = True


class Measurements(Results):
    """The values of one reading. A live reading without this row is waiting for it."""

    reading = models.OneToOneField(
        Reading, primary_key=True, on_delete=models.CASCADE, related_name="measurements"
    )

    class Meta:
        verbose_name_plural = "measurements"

    def __str__(self) -> str:
        return f"Measurements of reading {self.pk}"


class Consensus(Results):
    """The reference for a case, from the readings of one mode or from an adjudicator."""

    class Basis(models.TextChoices):
        ADJUDICATED = "adjudicated"
        BLIND = "blind"
        ASSISTED = "assisted"

    case = models.ForeignKey(
        Case, on_delete=models.CASCADE, related_name="consensuses", db_index=False
    )
    basis = models.CharField(max_length=12, choices=Basis)
    preferred = models.BooleanField(help_text="The one of its case that exports and training take.")
    marks = models.JSONField()
    provenance = models.JSONField(
        help_text="Each mark's method, readers (member ids) and spread (mm, or px with no scale)."
    )
    disagreement = models.FloatField(
        null=True,
        blank=True,
        help_text="The widest spread, in percent of the image's diagonal; null for one reader.",
    )

    class Meta:
        verbose_name_plural = "consensuses"
        constraints = [models.UniqueConstraint(fields=["case", "basis"], name="one_per_basis")]
        indexes = [models.Index(fields=["-disagreement"])]

    def __str__(self) -> str:
        return f"Consensus {self.pk}"


class Change(models.Model):
    """A note that a case's derived rows are behind, written in the transaction that made them so.

    Notes are never merged: a worker tells from them whether a case changed while it computed.
    """

    study = models.ForeignKey(Study, on_delete=models.CASCADE, related_name="+")
    case = models.ForeignKey(
        Case,
        null=True,
        blank=True,
        on_delete=models.CASCADE,
        related_name="+",
        help_text="Empty for whichever cases have readings that are not measured yet.",
    )

    def __str__(self) -> str:
        return f"Change {self.pk}"


class Report(models.Model):
    """One making of a study's report. Its files are under `folder` once `made_at` is set."""

    study = models.ForeignKey(Study, on_delete=models.CASCADE, related_name="reports")
    job = models.ForeignKey(Job, null=True, blank=True, on_delete=models.SET_NULL, related_name="+")
    options = models.JSONField(default=dict, help_text="The chosen comparisons and subgroups.")
    choices = models.JSONField(default=dict, help_text="What the options can be.")
    files = models.JSONField(default=list)
    started_at = models.DateTimeField(null=True, blank=True)
    made_at = models.DateTimeField(null=True, blank=True)
    outdated = models.BooleanField(default=False, help_text="A case changed after it was started.")

    def __str__(self) -> str:
        return f"Report {self.pk}"

    @property
    def folder(self) -> str:
        return f"{self.study.folder}/reports/{self.pk}"
