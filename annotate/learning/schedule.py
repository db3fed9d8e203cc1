"""Asking for the loop to look at a study."""

from annotate.jobs.queue import enqueue
from annotate.studies.models import Study


def schedule_learning(study: Study) -> None:
    """Call when a study gains cases, consensus or an assisted round: it may be time to train."""
    enqueue("annotate.learning.loop.advance", title="Checking on the model", study=study)
