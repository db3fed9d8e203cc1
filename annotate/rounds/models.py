import secrets
import uuid
from typing import TYPE_CHECKING

from django.db import models
from django.db.models import Q
from django.utils import timezone

from annotate.cases.models import Case
from annotate.learning.models import Suggestion
from annotate.studies.models import Member, Study

if TYPE_CHECKING:
    from morphometry.protocols import Input, Measurement, Protocol


class Mode(models.TextChoices):
    BLIND = "blind"
    ASSISTED = "assisted"


def new_seed() -> int:
    return secrets.randbits(62)


class Round(models.Model):
    """One pass over a study's cases."""

    class Purpose(models.TextChoices):
        READING = "reading"
        CONCORDANCE = "concordance"
        ADJUDICATION = "adjudication"

    study = models.ForeignKey(Study, on_delete=models.CASCADE, related_name="rounds")
    purpose = models.CharField(max_length=20, choices=Purpose, default=Purpose.READING)
    number = models.PositiveIntegerField(help_text="Counted within its purpose, from 1.")
    seed = models.BigIntegerField(default=new_seed, help_text="Decides all of the round's draws.")
    mode = models.CharField(max_length=10, choices=Mode, default=Mode.BLIND)
    blind_share = models.FloatField(
        default=0, help_text="The share of an assisted round's cases, drawn at random, read blind."
    )
    inputs = models.JSONField(
        default=list, blank=True, help_text="The protocol's inputs to ask for; empty for all."
    )

    reader_ids = models.JSONField(
        default=list, blank=True, help_text="The members who read in it; empty for all readers."
    )
    readers_per_case = models.PositiveIntegerField(
        null=True, blank=True, help_text="Empty if everyone reads everything."
    )
    balanced = models.BooleanField(
        default=True, help_text="Whether every two readers share equally many cases."
    )

    subset_size = models.PositiveIntegerField(
        null=True, blank=True, help_text="How many cases were drawn for it; empty for all cases."
    )
    subset = models.ManyToManyField(Case, blank=True, related_name="subset_rounds")
    repeats = models.ForeignKey(
        "self",
        null=True,
        blank=True,
        on_delete=models.RESTRICT,
        related_name="repeated_by",
        help_text="Each reader gets only the cases that they read in that round.",
    )
    washout_days = models.PositiveIntegerField(
        default=0, help_text="How long after a reader last saw a case they may get it again."
    )

    reference = models.ForeignKey(
        Member,
        null=True,
        blank=True,
        on_delete=models.RESTRICT,
        related_name="+",
        help_text="The reader with whom a concordance round compares the others.",
    )
    criterion = models.CharField(
        max_length=64, blank=True, help_text="The measurement to compare; empty for the points."
    )
    tolerance = models.FloatField(null=True, blank=True)
    pass_percent = models.PositiveIntegerField(
        null=True, blank=True, help_text="How much must be within the tolerance to go on reading."
    )
    admitted = models.ManyToManyField(
        Member, blank=True, related_name="+", help_text="Who passed, or was let in by a manager."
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
        if self.purpose == Round.Purpose.READING:
            return f"Round {self.number}"
        return f"{self.get_purpose_display()} round {self.number}"

    def asked_inputs(self, protocol: "Protocol") -> list["Input"]:
        """What its readers place, in the protocol's order."""
        return [entry for entry in protocol.inputs if not self.inputs or entry.key in self.inputs]

    def measurable(self, protocol: "Protocol") -> list["Measurement"]:
        """The measurements that its readings can give."""
        known = {entry.key for entry in self.asked_inputs(protocol)}
        # A derived point and the outline that gives it stand for each other.
        for entry in protocol.inputs:
            sources = protocol.inputs_of(entry.key)
            if entry.derive and (entry.key in known or known.issuperset(sources)):
                known |= {entry.key, *sources}
        return [m for m in protocol.measurements if known.issuperset(protocol.inputs_of(m.key))]

    def includes(self, reader: Member) -> bool:
        return not self.reader_ids or reader.pk in self.reader_ids


class Assignment(models.Model):
    """One reader's turn at one case in one round. It is made when the reader gets to the case."""

    class State(models.TextChoices):
        OPEN = "open"
        SUBMITTED = "submitted"
        SKIPPED = "skipped"
        RELEASED = "released", "Returned to the pool"

    token = models.UUIDField(
        default=uuid.uuid4, unique=True, help_text="All that identifies the case to its reader."
    )
    # Each of these three leads an index below.
    round = models.ForeignKey(
        Round, on_delete=models.CASCADE, related_name="assignments", db_index=False
    )
    case = models.ForeignKey(
        Case, on_delete=models.CASCADE, related_name="assignments", db_index=False
    )
    reader = models.ForeignKey(
        Member, on_delete=models.RESTRICT, related_name="assignments", db_index=False
    )
    mode = models.CharField(max_length=10, choices=Mode)
    randomised = models.BooleanField(default=False, help_text="Whether a draw chose the mode.")
    suggestion = models.ForeignKey(
        Suggestion,
        null=True,
        blank=True,
        on_delete=models.RESTRICT,
        related_name="assignments",
        help_text="What the reader is shown. It never changes.",
    )
    state = models.CharField(max_length=10, choices=State, default=State.OPEN)
    flag = models.TextField(blank=True, help_text="Why the reader skipped or flagged the case.")
    return_note = models.TextField(blank=True, help_text="Why a manager sent it back.")
    created_at = models.DateTimeField(default=timezone.now)
    opened_at = models.DateTimeField(null=True, blank=True, help_text="Empty while only preloaded.")
    seen_at = models.DateTimeField(null=True, blank=True, help_text="When it was last opened.")
    finished_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["round", "reader", "case"], name="one_turn_per_round")
        ]
        indexes = [
            models.Index(
                fields=["reader", "state", "round", "finished_at"], name="turns_of_a_reader"
            ),
            models.Index(fields=["case", "round", "state", "reader"], name="turns_at_a_case"),
            models.Index(fields=["round"], condition=~Q(flag=""), name="flagged_turns"),
            models.Index(
                fields=["round", "reader"], condition=Q(mode="assisted"), name="assisted_turns"
            ),
        ]

    def __str__(self) -> str:
        return f"Assignment {self.pk}"


class Screening(models.Model):
    """That someone has decided whether a case belongs in the study."""

    case = models.OneToOneField(
        Case, primary_key=True, on_delete=models.CASCADE, related_name="screening"
    )

    def __str__(self) -> str:
        return f"Screening of case {self.pk}"


class Sighting(models.Model):
    """When a member was last shown a case's results or, with no case, the whole study's."""

    member = models.ForeignKey(
        Member, on_delete=models.CASCADE, related_name="sightings", db_index=False
    )
    case = models.ForeignKey(Case, null=True, on_delete=models.CASCADE, related_name="+")
    seen_at = models.DateTimeField()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["member", "case"], name="one_sighting_per_case"),
            models.UniqueConstraint(
                fields=["member"], condition=Q(case=None), name="one_sighting_of_the_study"
            ),
        ]

    def __str__(self) -> str:
        return f"Sighting {self.pk}"
