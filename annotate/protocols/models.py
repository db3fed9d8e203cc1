from django.db import models

from morphometry.protocols import Protocol, load_protocol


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
    def parsed(self) -> Protocol:
        """With its default parameters. `Study.protocol` has the study's own."""
        return load_protocol(self.source)
