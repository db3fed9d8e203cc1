import json

from django.db import models

from annotate.cases.models import Case
from annotate.cases.sealing import unseal
from annotate.studies.models import Study


class Endpoint(models.Model):
    """A PACS, and the studies whose managers may use it. Only an administrator sets these."""

    name = models.CharField(max_length=100, unique=True)
    url = models.CharField(max_length=500)
    username = models.CharField(max_length=200, blank=True)
    sealed_secret = models.TextField(blank=True)
    studies = models.ManyToManyField(Study, blank=True, related_name="pacs_endpoints")

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name

    @property
    def is_dicomweb(self) -> bool:
        """If not, it is reached by C-STORE, and can only be sent reports."""
        return self.url.startswith("http")

    @property
    def secret(self) -> str:
        """The password, or the bearer token if there is no username."""
        return unseal("secret", self.sealed_secret)


class Origin(models.Model):
    """What a PACS knows a case by. Sending a report back is the only thing that reads it."""

    case = models.OneToOneField(Case, primary_key=True, on_delete=models.CASCADE, related_name="+")
    endpoint = models.ForeignKey(
        Endpoint,
        null=True,
        on_delete=models.CASCADE,
        related_name="origins",
        help_text="Empty for a case that was received by C-STORE.",
    )
    sealed_tags = models.TextField()
    sent = models.JSONField(default=dict, help_text="The last report's UID, by endpoint id.")

    def __str__(self) -> str:
        return f"Origin of case {self.pk}"

    @property
    def tags(self) -> dict[str, str]:
        return dict(json.loads(unseal("origin", self.sealed_tags)))
