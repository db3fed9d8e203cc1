"""Finding series in a PACS."""

from typing import TYPE_CHECKING

from annotate.cases.sealing import seal
from annotate.pacs.extra import require_extra
from annotate.pacs.models import Endpoint
from annotate.studies import audit
from annotate.studies.models import Member
from morphometry.errors import InputError

if TYPE_CHECKING:
    from annotate.pacs.dicomweb import Series

PAGE_SIZE = 50


def find_series(
    *, endpoint: Endpoint, filters: dict[str, str], offset: int, actor: Member
) -> tuple[list[tuple[str, "Series"]], int | None]:
    """A page of series, each after the sealed key that pulls it, and the next page's offset."""
    if not endpoint.is_dicomweb:
        raise InputError(f"{endpoint} can only be sent reports.")
    require_extra()
    from annotate.pacs.dicomweb import Client

    with Client(endpoint) as client:
        found = client.search(filters, offset=offset, limit=PAGE_SIZE + 1)
    audit.record(actor.study, actor, "pacs.searched", endpoint=endpoint.pk)
    page = [(seal("series", series.uids), series) for series in found[:PAGE_SIZE]]
    return page, offset + PAGE_SIZE if len(found) > PAGE_SIZE else None
