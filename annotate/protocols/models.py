import uuid
from typing import TYPE_CHECKING

from django.conf import settings
from django.db import models

if TYPE_CHECKING:
    from morphometry.protocols import Protocol


class ProtocolVersion(models.Model):
    """The text of one study's protocol. Once it has readings, a change makes a new version."""

    source = models.TextField()
    number = models.PositiveIntegerField(default=1)
    previous = models.OneToOneField(
        "self", null=True, blank=True, on_delete=models.SET_NULL, related_name="next"
    )
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return f"{self.parsed.name}, version {self.number}"

    @property
    def parsed(self) -> "Protocol":
        """With its default parameters. `Study.protocol` has the study's own."""
        # Every command loads the models, and few of them need NumPy and pydantic.
        from morphometry.protocols import load_protocol

        return load_protocol(self.source)


class SavedProtocol(models.Model):
    """A user's own protocol. A study takes a copy, so changing this changes no study."""

    owner = models.ForeignKey(
        settings.AUTH_USER_MODEL, on_delete=models.CASCADE, related_name="saved_protocols"
    )
    name = models.CharField(max_length=200)
    source = models.TextField()
    updated_at = models.DateTimeField(auto_now=True)

    def __str__(self) -> str:
        return self.name


class LooseFilm(models.Model):
    """A film outside any study, for quick measure and for trying a protocol. It is kept a day."""

    token = models.UUIDField(primary_key=True, default=uuid.uuid4)
    # The row outlives its owner, so that the file is still deleted when it expires.
    owner = models.ForeignKey(
        settings.AUTH_USER_MODEL, null=True, on_delete=models.SET_NULL, related_name="+"
    )
    picture = models.JSONField(help_text="The fields of a case that describe pixels and scale.")
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return str(self.token)

    @property
    def file_name(self) -> str:
        return f"loose/{self.token}.tiles"
