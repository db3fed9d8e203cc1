"""The one Celery task."""

from annotate.jobs.work import run_job
from annotate.site.celery import app


@app.task
def run(job_id: int) -> None:
    run_job(job_id)
