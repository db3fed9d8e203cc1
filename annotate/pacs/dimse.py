"""C-STORE, in both directions (PS3.7)."""

import logging
from collections.abc import Callable, Collection
from urllib.parse import unquote, urlsplit

from django.db import connection
from pydicom import Dataset, uid
from pynetdicom import AE, ALL_TRANSFER_SYNTAXES, AllStoragePresentationContexts, evt
from pynetdicom.sop_class import Verification  # type: ignore[attr-defined]
from pynetdicom.transport import ThreadedAssociationServer

from annotate.pacs.arrivals import add_from_pacs
from annotate.pacs.dicomweb import SILENCE_SECONDS, PacsError
from annotate.pacs.models import Endpoint
from annotate.studies.models import Study
from morphometry.errors import InputError
from morphometry.imaging import limits

logger = logging.getLogger(__name__)

OWN_TITLE = "FIDUCIAL"
_SUCCESS, _CANNOT_UNDERSTAND, _OUT_OF_RESOURCES = 0x0000, 0xC000, 0xA700
_STORED_WITH_A_WARNING = (0xB000, 0xB006, 0xB007)


def start_receiver(
    *,
    study: Study,
    address: tuple[str, int],
    title: str,
    senders: Collection[str],
    report: Callable[[str], None],
    frame: int | None = None,
) -> ThreadedAssociationServer:
    """Add the images that `senders` (AE titles) store to a study, until it is shut down."""
    entity = AE(title)
    entity.require_called_aet = True
    entity.require_calling_aet = list(senders)
    entity.add_supported_context(Verification)
    # Offered a choice, take a lossless syntax, so that no sender compresses lossily for our sake.
    syntaxes = sorted(ALL_TRANSFER_SYNTAXES, key=lambda syntax: syntax not in _LOSSLESS)
    for context in AllStoragePresentationContexts:
        if context.abstract_syntax and "Image Storage" in context.abstract_syntax.name:
            entity.add_supported_context(context.abstract_syntax, syntaxes)

    def store(event: evt.Event) -> int | Dataset:
        try:
            content = event.encoded_dataset()
            added = add_from_pacs(
                study=study, content=content, endpoint=None, actor=None, frame=frame
            )
        except InputError as error:
            report(f"Refused an image: {error}")
            status = Dataset()
            status.Status = _CANNOT_UNDERSTAND
            status.ErrorComment = str(error).encode("ascii", "replace").decode()[:64]
            return status
        except Exception:
            # pynetdicom would log this too, but its log is off because it quotes tags.
            logger.exception("An image that was received could not be stored")
            return _OUT_OF_RESOURCES
        finally:
            connection.close()
        report("Added an image." if added == "added" else "The study has this image already.")
        return _SUCCESS

    handlers = [(evt.EVT_C_STORE, store), (evt.EVT_PDU_RECV, _abort_past_the_limit)]
    server = entity.start_server(address, block=False, evt_handlers=handlers)  # type: ignore[arg-type]
    assert server
    return server


_LOSSLESS = {
    *uid.UncompressedTransferSyntaxes,
    *(uid.JPEGLossless, uid.JPEGLosslessSV1, uid.JPEGLSLossless, uid.JPEG2000Lossless),
    *(uid.HTJ2KLossless, uid.HTJ2KLosslessRPCL, uid.RLELossless),
}


def _abort_past_the_limit(event: evt.Event) -> None:
    """pynetdicom collects an object in memory, however large it grows."""
    message = event.assoc.dimse.message
    if message and message.data_set and message.data_set.tell() > limits.MAX_FILE_BYTES:
        event.assoc.abort(block=False)


class Sender:
    """Stores reports at `dicom://TITLE@HOST:PORT`."""

    def __init__(self, endpoint: Endpoint) -> None:
        self.endpoint = endpoint
        entity = AE(OWN_TITLE)
        entity.connection_timeout = entity.acse_timeout = entity.dimse_timeout = SILENCE_SECONDS
        entity.add_requested_context(uid.ComprehensiveSRStorage)
        url = urlsplit(endpoint.url)
        try:
            self._association = entity.associate(
                url.hostname or "", url.port or 104, ae_title=unquote(url.username or "")
            )
        except OSError:
            raise PacsError(endpoint, "cannot be reached") from None
        if not self._association.is_established:
            raise PacsError(endpoint, f"cannot be reached, or takes no reports from {OWN_TITLE}")

    def __enter__(self) -> "Sender":
        return self

    def __exit__(self, *_: object) -> None:
        self._association.release()

    def store(self, report: Dataset) -> None:
        reply = self._association.send_c_store(report) if self._association.is_established else None
        if not reply:
            raise PacsError(self.endpoint, "stopped answering")
        if reply.Status not in (_SUCCESS, *_STORED_WITH_A_WARNING):
            cause = f"did not accept the report (status {reply.Status:04X})"
            raise PacsError(self.endpoint, cause, refused=True)
