"""The transfers themselves. Both can be run again, and then do only what is left."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from annotate.analysis.derive import bring_up_to_date
from annotate.analysis.models import Consensus
from annotate.cases.sealing import unseal
from annotate.jobs.work import Work
from annotate.pacs.arrivals import add_from_pacs
from annotate.pacs.dicomweb import Client, PacsError
from annotate.pacs.dimse import Sender
from annotate.pacs.models import Endpoint
from annotate.pacs.transfers import sendable
from morphometry.errors import InputError
from morphometry.formats import dicom_sr
from morphometry.formats.records import CONSENSUS, Dataset, Film, Record, Value

Tally = Counter[str]
"""How often each thing happened, by the words that say it."""


def pull(work: Work, endpoint_id: int, series: list[str], frame: int | None = None) -> Tally:
    endpoint, tally = _endpoint(work, endpoint_id), Tally()
    try:
        with Client(endpoint) as client:
            for done, token in enumerate(series):
                work.progress(done / len(series), f"Series {done + 1} of {len(series)}")
                with _noting_refusals(tally):
                    _pull_series(work, client, unseal("series", token).split(), frame, tally)
    except InputError:
        _forget_series(work)
        raise
    _forget_series(work)
    return tally


def _pull_series(
    work: Work, client: Client, uids: list[str], frame: int | None, tally: Tally
) -> None:
    if len(uids) != 2:
        raise InputError("the choice was damaged: search again")
    instances = client.instances(*uids)
    if not instances:
        raise InputError("the series has no images")
    for instance in instances:
        with _noting_refusals(tally):
            content = client.retrieve(uids[0], uids[1], instance)
            addition = add_from_pacs(
                study=work.study, content=content, endpoint=client.endpoint, actor=None, frame=frame
            )
            tally["Added" if addition == "added" else "Already in the study"] += 1


def _forget_series(work: Work) -> None:
    """The job's row would otherwise outlive the erasure of these patients."""
    work.update(arguments={**work.job.arguments, "series": []})


def send(work: Work, endpoint_id: int) -> Tally:
    study, endpoint, tally = work.study, _endpoint(work, endpoint_id), Tally()
    bring_up_to_date(study, work.progress)
    inputs = {input_.key: input_.kind for input_ in study.protocol.inputs}
    dataset = Dataset(study.name, inputs, films=lambda: iter(()))
    origins = sendable(study, endpoint).select_related("case")
    ids = list(origins.values_list("pk", flat=True))
    with Client(endpoint) if endpoint.is_dicomweb else Sender(endpoint) as pacs:
        for done, pk in enumerate(ids):
            work.progress(done / len(ids), f"Report {done + 1} of {len(ids)}")
            origin = origins.filter(pk=pk).first()
            consensus = Consensus.objects.filter(case=pk, preferred=True).first()
            if not origin or not consensus:
                continue
            case = origin.case
            film = Film(case.name, case.width, case.height, case.spacing_mm, tags=origin.tags)
            report = dicom_sr.document(film, _record(film, consensus), dataset)
            if origin.sent.get(str(endpoint.pk)) == report.SOPInstanceUID:
                tally["Unchanged since they were sent"] += 1
                continue
            with _noting_refusals(tally):
                pacs.store(report)
                sent = origin.sent | {str(endpoint.pk): report.SOPInstanceUID}
                origins.filter(pk=pk).update(sent=sent)
                tally["Sent"] += 1
    return tally


def _record(film: Film, consensus: Consensus) -> Record:
    return Record(
        case=film.name,
        reader=CONSENSUS,
        source="consensus",
        mode="assisted" if consensus.basis == Consensus.Basis.ASSISTED else "blind",
        marks=consensus.marks,
        values={
            key: Value(value, consensus.units.get(key, ""), consensus.notes.get(key, ""))
            for key, value in consensus.values.items()
        },
    )


def _endpoint(work: Work, pk: int) -> Endpoint:
    if endpoint := work.study.pacs_endpoints.filter(pk=pk).first():
        return endpoint
    raise InputError("An administrator has withdrawn this PACS from the study.")


@contextmanager
def _noting_refusals(tally: Tally) -> Iterator[None]:
    """One bad object does not stop the rest, but a PACS that is down does."""
    try:
        yield
    except InputError as error:
        if isinstance(error, PacsError) and not error.refused:
            raise
        tally[f"Failed: {str(error).rstrip('.')}"] += 1
