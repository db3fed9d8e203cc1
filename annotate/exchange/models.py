from django.db import models

from annotate.studies.models import Study


class Import(models.Model):
    """One file's readings or suggestions. They are written in batches and count once published."""

    study = models.ForeignKey(Study, on_delete=models.CASCADE, related_name="imports")
    created_at = models.DateTimeField(auto_now_add=True)
    published_at = models.DateTimeField(null=True, blank=True)

    def __str__(self) -> str:
        return f"Import {self.pk}"
