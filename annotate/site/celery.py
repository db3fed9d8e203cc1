"""The Celery application."""

import os

from celery import Celery

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "annotate.site.settings")

app = Celery("fiducial", include=["annotate.jobs.tasks"])
app.config_from_object("django.conf:settings", namespace="CELERY")
