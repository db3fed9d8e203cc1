from typing import Self

from django.db import models
from django.db.models import Q
from django.utils import timezone

from annotate.cases.models import Case
from annotate.exchange.models import Import
from annotate.protocols.models import ProtocolVersion
from annotate.rounds.models import Assignment, Round
from annotate.studies.models import Study


class ReadingQuerySet(models.QuerySet["Reading"]):
    def live(self) -> Self:
        """Each assignment's latest reading, leaving out imports that are still being written."""
        return self.filter(Q(source=None) | Q(source__published_at__isnull=False), superseded=False)

    def counted(self, study: Study) -> Self:
        """The readers' live readings of a study's included cases: what statistics are made of."""
        return self.live().filter(
            assignment__round__study=study,
            assignment__round__purpose=Round.Purpose.READING,
            assignment__case__exclusion_reason="",
            assignment__case__for_concordance=False,
        )


class Reading(models.Model):
    """What a reader submitted. It is never changed: a correction is a new revision."""

    assignment = models.ForeignKey(Assignment, on_delete=models.CASCADE, related_name="readings")
    revision = models.PositiveIntegerField(default=1)
    superseded = models.BooleanField(default=False)
    marks = models.JSONField(default=dict)
    answers = models.JSONField(default=dict)
    values = models.JSONField(default=dict, help_text="Measurements imported without points.")
    comment = models.TextField(blank=True)
    seconds = models.FloatField(null=True, blank=True, help_text="Active time, without idle time.")
    protocol_version = models.ForeignKey(
        ProtocolVersion, on_delete=models.PROTECT, related_name="readings"
    )
    source = models.ForeignKey(
        Import, null=True, blank=True, on_delete=models.CASCADE, related_name="readings"
    )
    created_at = models.DateTimeField(default=timezone.now)

    objects = ReadingQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["assignment"], condition=Q(superseded=False), name="one_live_reading"
            ),
            models.UniqueConstraint(fields=["assignment", "revision"], name="one_per_revision"),
        ]

    def __str__(self) -> str:
        return f"Reading {self.pk}"


class Draft(models.Model):
    """What a reader has changed and not yet submitted. Nobody else ever sees it."""

    assignment = models.OneToOneField(
        Assignment, primary_key=True, on_delete=models.CASCADE, related_name="draft"
    )
    revision = models.PositiveIntegerField(help_text="Of the reading that it changes; 0 for none.")
    fields = models.JSONField(
        default=dict, help_text="By name, such as marks.nasion; null for what was removed."
    )

    def __str__(self) -> str:
        return f"Draft of assignment {self.pk}"


class Example(models.Model):
    """A film on which a manager shows readers where each input goes."""

    study = models.OneToOneField(Study, on_delete=models.CASCADE, related_name="example")
    case = models.ForeignKey(Case, on_delete=models.CASCADE, related_name="+")
    marks = models.JSONField(default=dict)

    def __str__(self) -> str:
        return f"Example {self.pk}"
