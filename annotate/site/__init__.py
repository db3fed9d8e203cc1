"""Settings, URLs, Celery and start-up."""
