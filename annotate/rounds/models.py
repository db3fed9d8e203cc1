import uuid

from django.db import models

from annotate.cases.models import Case
from annotate.learning.models import Suggestion
from annotate.studies.models import Member, Study


class Mode(models.TextChoices):
    BLIND = "blind"
    ASSISTED = "assisted"


class Round(models.Model):
    """One pass over a study's cases."""

    class Purpose(models.TextChoices):
        READING = "reading"
        CONCORDANCE = "concordance"
        ADJUDICATION = "adjudication"

    study = models.ForeignKey(Study, on_delete=models.CASCADE, related_name="rounds")
    purpose = models.CharField(max_length=20, choices=Purpose, default=Purpose.READING)
    number = models.PositiveIntegerField(help_text="Counted within its purpose, from 1.")
    mode = models.CharField(max_length=10, choices=Mode, default=Mode.BLIND)
    readers_per_case = models.PositiveIntegerField(
        null=True, blank=True, help_text="Empty if everyone reads everything."
    )
    inputs = models.JSONField(
        default=list, blank=True, help_text="The protocol's inputs to ask for; empty for all."
    )
    blind_share = models.FloatField(
        default=0, help_text="The share of an assisted round's cases, drawn at random, read blind."
    )
    washout_days = models.PositiveIntegerField(
        default=0, help_text="How long after a reader last read a case they may get it again."
    )
    created_at = models.DateTimeField(auto_now_add=True)
    closed_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["study", "purpose", "number"], name="one_round_per_number"
            )
        ]

    def __str__(self) -> str:
        return f"Round {self.number}"


class Assignment(models.Model):
    """One reader's turn at one case in one round. It is made when the reader gets to the case."""

    class State(models.TextChoices):
        OPEN = "open"
        SUBMITTED = "submitted"
        SKIPPED = "skipped"

    token = models.UUIDField(
        default=uuid.uuid4, unique=True, help_text="All that identifies the case to its reader."
    )
    round = models.ForeignKey(Round, on_delete=models.CASCADE, related_name="assignments")
    case = models.ForeignKey(Case, on_delete=models.CASCADE, related_name="assignments")
    reader = models.ForeignKey(Member, on_delete=models.RESTRICT, related_name="assignments")
    mode = models.CharField(max_length=10, choices=Mode)
    suggestion = models.ForeignKey(
        Suggestion,
        null=True,
        blank=True,
        on_delete=models.RESTRICT,
        related_name="assignments",
        help_text="What the reader is shown. It never changes once they have opened the case.",
    )
    state = models.CharField(max_length=10, choices=State, default=State.OPEN)
    flag = models.TextField(blank=True, help_text="Why the reader skipped or flagged the case.")
    return_note = models.TextField(blank=True, help_text="Why a manager sent it back.")
    created_at = models.DateTimeField(auto_now_add=True)
    opened_at = models.DateTimeField(null=True, blank=True, help_text="Empty while only preloaded.")
    finished_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["round", "reader", "case"], name="one_turn_per_round")
        ]
        indexes = [models.Index(fields=["reader", "state"])]

    def __str__(self) -> str:
        return f"Assignment {self.pk}"
