"""Asking for cases to be pulled from a PACS, or for reports to be sent to it."""

from collections.abc import Sequence

from django.db import transaction
from django.db.models import Q, QuerySet

from annotate.jobs.models import Job
from annotate.jobs.queue import enqueue
from annotate.pacs.extra import require_extra
from annotate.pacs.models import Endpoint, Origin
from annotate.studies import audit
from annotate.studies.blinding import is_blinded, note_results_seen
from annotate.studies.models import Member, Study
from morphometry.errors import InputError

PULL, SEND = "annotate.pacs.jobs.pull", "annotate.pacs.jobs.send"


@transaction.atomic
def request_pull(
    *, endpoint: Endpoint, series: Sequence[str], actor: Member, frame: int | None = None
) -> Job:
    """`series` are sealed, as a search gave them out. `frame` is for images that have several."""
    require_extra()
    actor.study.require_unlocked()
    if not series:
        raise InputError("Tick the series to add first.")
    audit.record(
        actor.study, actor, "pacs.pull_requested", endpoint=endpoint.pk, series=len(series)
    )
    return enqueue(
        PULL,
        title=f"Pulling from {endpoint.name}",
        study=actor.study,
        user=actor.user,
        endpoint_id=endpoint.pk,
        series=list(series),
        frame=frame,
    )


@transaction.atomic
def request_send(*, endpoint: Endpoint, actor: Member) -> Job:
    require_extra()
    if is_blinded(actor):
        raise InputError("You still have cases to read blind, and the PACS would show you results.")
    note_results_seen(actor)
    audit.record(actor.study, actor, "pacs.send_requested", endpoint=endpoint.pk)
    return enqueue(
        SEND,
        title=f"Sending reports to {endpoint.name}",
        study=actor.study,
        user=actor.user,
        endpoint_id=endpoint.pk,
    )


def sendable(study: Study, endpoint: Endpoint) -> QuerySet[Origin]:
    """The included cases that have a consensus. One that was pulled goes only back to its PACS."""
    return Origin.objects.filter(
        Q(endpoint=endpoint) | Q(endpoint=None),
        case__in=study.cases.included(),
        case__consensuses__preferred=True,
    )
