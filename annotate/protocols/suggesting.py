"""A study's model on a film outside the study."""

from annotate.accounts.models import User
from annotate.jobs.models import Job
from annotate.jobs.queue import enqueue
from annotate.jobs.work import Work
from annotate.learning.models import ModelVersion
from annotate.learning.versions import models_for
from annotate.protocols.loose import as_case
from annotate.protocols.models import LooseFilm
from morphometry.errors import InputError
from morphometry.protocols import Protocol


def ask_for_suggestion(*, user: User, film: LooseFilm, protocol: Protocol, model: int) -> Job:
    if model not in {version.pk for version in models_for(user, protocol)}:
        raise InputError("That model is not available to you.")
    return enqueue(
        "annotate.protocols.suggesting.suggest",
        title="Suggesting points",
        user=user,
        queue=Job.Queue.SUGGESTING,
        film=str(film.token),
        model=model,
    )


def suggest(work: Work, *, film: str, model: int) -> dict[str, object]:
    from annotate.learning.loading import model_of
    from annotate.learning.trials import predict

    kept = LooseFilm.objects.filter(token=film).first()
    version = ModelVersion.objects.filter(pk=model, withdrawn_at=None).first()
    if not kept or not version:
        raise InputError("The film or the model is no longer there.")
    return {"marks": predict(model_of(version), as_case(kept))}
