from django.db import models

from annotate.cases.models import Case
from annotate.reading.models import Reading


class Measurements(models.Model):
    """The protocol's values for one reading. A live reading without this row is waiting for it."""

    reading = models.OneToOneField(
        Reading, primary_key=True, on_delete=models.CASCADE, related_name="measurements"
    )
    values = models.JSONField(help_text="By key; null where undefined.")
    units = models.JSONField()
    notes = models.JSONField(help_text="Why a value is undefined, by key.")

    class Meta:
        verbose_name_plural = "measurements"

    def __str__(self) -> str:
        return f"Measurements of reading {self.pk}"


class Consensus(models.Model):
    """The reference for a case, from the readings of one mode or from an adjudicator."""

    class Basis(models.TextChoices):
        ADJUDICATED = "adjudicated"
        BLIND = "blind"
        ASSISTED = "assisted"

    case = models.ForeignKey(Case, on_delete=models.CASCADE, related_name="consensuses")
    basis = models.CharField(max_length=12, choices=Basis)
    preferred = models.BooleanField(help_text="The one of its case that exports and training take.")
    marks = models.JSONField()
    provenance = models.JSONField(help_text="Each mark's method, readers and spread.")
    disagreement = models.FloatField(null=True, blank=True)

    class Meta:
        verbose_name_plural = "consensuses"
        constraints = [models.UniqueConstraint(fields=["case", "basis"], name="one_per_basis")]

    def __str__(self) -> str:
        return f"Consensus {self.pk}"
