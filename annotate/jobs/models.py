from datetime import datetime
from typing import Self

from django.conf import settings
from django.db import models
from django.db.models import Q
from django.utils import timezone

from annotate.studies.models import Study


class JobQuerySet(models.QuerySet["Job"]):
    def active(self) -> Self:
        return self.filter(state__in=[Job.State.QUEUED, Job.State.RUNNING])

    def running(self) -> Self:
        return self.filter(state=Job.State.RUNNING)

    def ready(self, now: datetime | None = None) -> Self:
        """The jobs that may start: they are due, and no twin of theirs is running."""
        due = self.filter(state=Job.State.QUEUED, due_at__lte=now or timezone.now())
        return due.exclude(fingerprint__in=Job.objects.running().values("fingerprint"))


class Job(models.Model):
    """One piece of background work. Jobs with one fingerprint, twins, ask for the same thing."""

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
    host = models.CharField(max_length=255, blank=True, help_text="Where it last ran.")
    pid = models.PositiveIntegerField(null=True, blank=True)
    attempts = models.PositiveIntegerField(default=0)
    progress = models.FloatField(default=0)
    message = models.TextField(blank=True, help_text="What it is doing, or why it failed.")
    result = models.JSONField(default=dict)
    created_at = models.DateTimeField(auto_now_add=True)
    due_at = models.DateTimeField(default=timezone.now)
    heartbeat_at = models.DateTimeField(null=True, blank=True)
    finished_at = models.DateTimeField(null=True, blank=True)

    objects = JobQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["fingerprint"], condition=Q(state="running"), name="one_running_twin"
            )
        ]
        indexes = [models.Index(fields=["state", "fingerprint"])]

    def __str__(self) -> str:
        return self.title

    @property
    def is_active(self) -> bool:
        return self.state in {Job.State.QUEUED, Job.State.RUNNING}
