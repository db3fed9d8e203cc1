from typing import TYPE_CHECKING, NoReturn, Self

from django.conf import settings
from django.db import models
from django.db.models import Q
from django.urls import reverse
from django.utils import timezone

from annotate.protocols.models import ProtocolVersion
from morphometry.errors import InputError

if TYPE_CHECKING:
    from morphometry.protocols import Protocol


class Study(models.Model):
    """Cases, members and rounds under one protocol."""

    class Kind(models.TextChoices):
        RELIABILITY = "reliability", "Reliability study"
        CAMPAIGN = "campaign", "Annotation campaign"
        VALIDATION = "validation", "Validation study"

    slug = models.SlugField(max_length=80, unique=True)
    name = models.CharField(max_length=200)
    kind = models.CharField(max_length=20, choices=Kind, default=Kind.RELIABILITY)
    protocol_version = models.ForeignKey(ProtocolVersion, on_delete=models.PROTECT)
    parameters = models.JSONField(
        default=dict, blank=True, help_text="Values that replace the protocol's defaults."
    )
    plan = models.JSONField(
        default=dict, blank=True, help_text="The sample size, and how it was calculated."
    )
    reminder_days = models.PositiveIntegerField(
        default=0, help_text="E-mail readers who have been away this long; 0 for never."
    )
    simulated = models.BooleanField(default=False, help_text="Phantoms and simulated readers.")
    created_at = models.DateTimeField(auto_now_add=True)
    locked_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        verbose_name_plural = "studies"

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("studies:overview", args=[self.slug])

    @property
    def protocol(self) -> "Protocol":
        # Imported on use: it is half of the start-up of a process that only needs the tables.
        from morphometry.protocols import load_protocol

        return load_protocol(self.protocol_version.source, self.parameters)

    @property
    def folder(self) -> str:
        """Where in the storage all of this study's files are."""
        return f"studies/{self.pk}"

    def require_unlocked(self) -> None:
        if self.locked_at:
            raise InputError("This study is locked, so its data cannot change.")


class Role(models.TextChoices):
    MANAGER = "manager"
    READER = "reader"
    ADJUDICATOR = "adjudicator"
    ANALYST = "analyst"


class MemberQuerySet(models.QuerySet["Member"]):
    def present(self) -> Self:
        """Those who can get into their study today."""
        return self.filter(user__isnull=False, removed_at=None)

    def readers(self) -> Self:
        return self.present().filter(is_reader=True)


class Member(models.Model):
    """Someone in a study. A reader known only from a file has no user until they are invited."""

    study = models.ForeignKey(Study, on_delete=models.CASCADE, related_name="members")
    user = models.ForeignKey(
        settings.AUTH_USER_MODEL,
        null=True,
        blank=True,
        on_delete=models.SET_NULL,
        related_name="memberships",
    )
    name = models.CharField(max_length=150, help_text="As it appears in tables and reports.")
    is_manager = models.BooleanField(default=False)
    is_reader = models.BooleanField(default=False)
    is_adjudicator = models.BooleanField(default=False)
    is_analyst = models.BooleanField(default=False)
    joined_at = models.DateTimeField(auto_now_add=True)
    unblinded_at = models.DateTimeField(
        null=True, blank=True, help_text="From when the report counts their readings as not blind."
    )
    waived_blinding = models.BooleanField(
        default=False, help_text="Whether they chose to see all results while they still read."
    )
    reminded_at = models.DateTimeField(null=True, blank=True)
    removed_at = models.DateTimeField(null=True, blank=True)

    objects = MemberQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["study", "name"], name="one_member_per_name"),
            models.UniqueConstraint(
                fields=["study", "user"],
                condition=Q(user__isnull=False),
                name="one_member_per_user",
            ),
        ]

    def __str__(self) -> str:
        return self.name

    @property
    def roles(self) -> list[Role]:
        return [role for role in Role if getattr(self, f"is_{role}")]


class InvitationQuerySet(models.QuerySet["Invitation"]):
    def usable(self) -> Self:
        return self.filter(places__gt=0, expires_at__gt=timezone.now())


class Invitation(models.Model):
    """A link that lets people join a study. Only the hash of its secret is kept."""

    study = models.ForeignKey(Study, on_delete=models.CASCADE, related_name="invitations")
    secret_hash = models.CharField(max_length=64, unique=True)
    roles = models.JSONField()
    places = models.PositiveIntegerField(help_text="How many more people it lets in.")
    member = models.ForeignKey(
        Member,
        null=True,
        blank=True,
        on_delete=models.CASCADE,
        related_name="+",
        help_text="The reader, known from a file, that the invited person becomes.",
    )
    created_by = models.ForeignKey(Member, null=True, on_delete=models.CASCADE, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)
    expires_at = models.DateTimeField()

    objects = InvitationQuerySet.as_manager()

    def __str__(self) -> str:
        return f"Invitation {self.pk}"


APPEND_ONLY = "The audit log is append-only: it goes only with its study."


class AuditQuerySet(models.QuerySet["AuditEvent"]):
    def delete(self) -> NoReturn:
        raise TypeError(APPEND_ONLY)


class AuditEvent(models.Model):
    """One line of a study's append-only log. `details` holds ids and counts, never names."""

    study = models.ForeignKey(Study, on_delete=models.CASCADE, related_name="audit_events")
    actor = models.ForeignKey(
        Member,
        null=True,
        on_delete=models.RESTRICT,
        related_name="+",
        help_text="Empty for a command or a worker.",
    )
    action = models.CharField(max_length=60)
    details = models.JSONField(default=dict)
    created_at = models.DateTimeField(default=timezone.now)

    objects = AuditQuerySet.as_manager()

    def __str__(self) -> str:
        return self.action

    def delete(self, *args: object, **kwargs: object) -> NoReturn:
        raise TypeError(APPEND_ONLY)
