from typing import Self

from django.db import models
from django.db.models import Q

from annotate.cases.models import Case
from annotate.exchange.models import Import
from annotate.studies.models import Study


class ModelVersion(models.Model):
    """One trained model, or an outside model of which only the results are known."""

    class Kind(models.TextChoices):
        QUICK = "quick"
        UNET = "unet"
        DEEPLAB = "deeplab"
        OUTSIDE = "outside"

    study = models.ForeignKey(Study, on_delete=models.CASCADE, related_name="model_versions")
    number = models.PositiveIntegerField()
    name = models.CharField(max_length=150, help_text="As it appears in tables and reports.")
    kind = models.CharField(max_length=10, choices=Kind)
    is_current = models.BooleanField(
        default=False, help_text="Pre-fills assisted rounds; a validation study's pinned model."
    )
    weights = models.FileField(max_length=255, blank=True)
    trained_on = models.ManyToManyField(Case, blank=True, related_name="trained_models")
    card = models.JSONField(default=dict, help_text="A `cards.Card`; empty for an outside model.")
    created_at = models.DateTimeField(auto_now_add=True)
    withdrawn_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["study", "number"], name="one_model_per_number"),
            models.UniqueConstraint(fields=["study", "name"], name="one_model_per_name"),
            models.UniqueConstraint(
                fields=["study"], condition=Q(is_current=True), name="one_current_model"
            ),
        ]

    def __str__(self) -> str:
        return self.name

    @property
    def can_suggest(self) -> bool:
        return bool(self.weights)


class Trial(models.Model):
    """A suggestion for a case that was held out, made to score a version.

    In cross-validation it comes from the fold that left the case's patient out.
    """

    class Role(models.TextChoices):
        CROSS_VALIDATION = "cross_validation", "cross-validation"
        VALIDATION = "validation", "validation cases"
        TEST = "test", "test cases"

    model_version = models.ForeignKey(ModelVersion, on_delete=models.CASCADE, related_name="trials")
    case = models.ForeignKey(Case, on_delete=models.CASCADE, related_name="+")
    role = models.CharField(max_length=20, choices=Role)
    marks = models.JSONField()
    reference = models.JSONField(help_text="The blind consensus when the trial was made.")
    error = models.FloatField(help_text="The mean over its marks, as a share of the diagonal.")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["model_version", "case"], name="one_trial_per_case")
        ]

    def __str__(self) -> str:
        return f"Trial {self.pk}"


class SuggestionQuerySet(models.QuerySet["Suggestion"]):
    def published(self) -> Self:
        return self.filter(Q(source=None) | Q(source__published_at__isnull=False))


class Suggestion(models.Model):
    """A model version's marks for a case. Never a reading, and never changed."""

    model_version = models.ForeignKey(
        ModelVersion, on_delete=models.CASCADE, related_name="suggestions"
    )
    case = models.ForeignKey(Case, on_delete=models.CASCADE, related_name="suggestions")
    marks = models.JSONField(default=dict)
    values = models.JSONField(
        default=dict, help_text="Measurements that an outside model gave without points."
    )
    flags = models.JSONField(default=list, help_text="Why it needs a careful look, in words.")
    usefulness = models.FloatField(default=0, help_text="Assisted rounds serve the highest first.")
    embedding = models.JSONField(default=list, help_text="Close for similar films.")
    seconds = models.FloatField(null=True, blank=True)
    source = models.ForeignKey(
        Import, null=True, blank=True, on_delete=models.CASCADE, related_name="suggestions"
    )
    created_at = models.DateTimeField(auto_now_add=True)

    objects = SuggestionQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["model_version", "case"], name="one_suggestion_per_model_and_case"
            )
        ]
        indexes = [models.Index(fields=["model_version", "-usefulness"])]

    def __str__(self) -> str:
        return f"Suggestion {self.pk}"
