from django.conf import settings
from django.db import models
from django.db.models import Q

from annotate.studies.models import Study


class Job(models.Model):
    """One piece of background work."""

    class Queue(models.TextChoices):
        GENERAL = "general"
        TRAINING = "training", "training (torch, minutes)"
        SUGGESTING = "suggesting", "suggesting (torch, someone is waiting)"

    class State(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"
        DONE = "done"
        FAILED = "failed"
        CANCELLED = "cancelled"

    handler = models.CharField(max_length=200, help_text="The dotted path of its function.")
    arguments = models.JSONField(default=dict)
    fingerprint = models.CharField(max_length=64)
    title = models.CharField(max_length=200)
    queue = models.CharField(max_length=10, choices=Queue, default=Queue.GENERAL)
    study = models.ForeignKey(
        Study, null=True, blank=True, on_delete=models.CASCADE, related_name="jobs"
    )
    user = models.ForeignKey(
        settings.AUTH_USER_MODEL, null=True, blank=True, on_delete=models.SET_NULL
    )

    state = models.CharField(max_length=10, choices=State, default=State.QUEUED)
    claim = models.UUIDField(null=True, blank=True)
    attempts = models.PositiveIntegerField(default=0)
    progress = models.FloatField(default=0)
    message = models.TextField(blank=True, help_text="What it is doing, or why it failed.")
    result = models.JSONField(default=dict)
    created_at = models.DateTimeField(auto_now_add=True)
    heartbeat_at = models.DateTimeField(null=True, blank=True)
    finished_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["fingerprint"], condition=Q(state="queued"), name="one_waiting_twin"
            )
        ]
        indexes = [models.Index(fields=["state", "queue"])]

    def __str__(self) -> str:
        return self.title

    @property
    def is_active(self) -> bool:
        return self.state in {Job.State.QUEUED, Job.State.RUNNING}
