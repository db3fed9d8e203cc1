from django.db import models
from django.utils import timezone

from annotate.jobs.models import Job
from annotate.studies.models import Member, Study


class Import(models.Model):
    """Readings or suggestions from files. They are written in batches and count once published."""

    study = models.ForeignKey(Study, on_delete=models.CASCADE, related_name="imports")
    created_at = models.DateTimeField(auto_now_add=True)
    active_at = models.DateTimeField(
        null=True, default=timezone.now, help_text="Its latest batch; empty once it is given up."
    )
    made = models.JSONField(
        default=dict, help_text="Ids of the readers, rounds, cases and models made for it."
    )
    published_at = models.DateTimeField(null=True, blank=True)

    def __str__(self) -> str:
        return f"Import {self.pk}"


class Upload(models.Model):
    """Files that wait in the storage while a manager looks at what they would add."""

    study = models.ForeignKey(Study, on_delete=models.CASCADE, related_name="label_uploads")
    files = models.JSONField(default=list, help_text="Each file's own name and its stored one.")
    options = models.JSONField(default=dict)
    preview = models.JSONField(default=dict)
    imported = models.BooleanField(default=False)
    job = models.ForeignKey(Job, null=True, blank=True, on_delete=models.SET_NULL, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return f"Upload {self.pk}"


class Export(models.Model):
    """An export that is too slow to make while the browser waits. Only its member gets it."""

    member = models.ForeignKey(Member, on_delete=models.CASCADE, related_name="exports")
    format = models.CharField(max_length=20)
    content = models.CharField(max_length=20)
    images = models.BooleanField(default=False)
    file = models.FileField(max_length=255, blank=True)
    job = models.ForeignKey(Job, null=True, blank=True, on_delete=models.SET_NULL, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return f"Export {self.pk}"


class Release(models.Model):
    """A frozen, checksummed export of a study."""

    study = models.ForeignKey(Study, on_delete=models.CASCADE, related_name="releases")
    version = models.PositiveIntegerField()
    images = models.BooleanField()
    description = models.TextField(blank=True)
    licence = models.TextField(blank=True)
    counts = models.JSONField(default=dict)
    last_case_id = models.PositiveBigIntegerField(help_text="It holds the cases up to this one.")
    fingerprint = models.CharField(max_length=64, help_text="Of its content, whatever its version.")
    file = models.FileField(max_length=255, blank=True)
    size = models.PositiveBigIntegerField()
    sha256 = models.CharField(max_length=64)
    created_at = models.DateTimeField(auto_now_add=True)
    withdrawn_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["study", "version"], name="one_release_per_version")
        ]

    def __str__(self) -> str:
        return f"Release {self.version}"

    @property
    def file_name(self) -> str:
        return f"{self.study.slug}-v{self.version}.zip"
