"""Talking to a PACS over DICOMweb (PS3.18): QIDO-RS, WADO-RS and STOW-RS."""

import io
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from typing import Any, NamedTuple

import requests
from dicomweb_client.api import DICOMwebClient
from pydicom import Dataset
from requests.auth import HTTPBasicAuth

from annotate.pacs.models import Endpoint
from morphometry.errors import InputError
from morphometry.imaging.dicom_tags import text
from morphometry.imaging.limits import check_file_size

SILENCE_SECONDS = 20.0
REPLY_SECONDS = 300.0
MAX_SERIES_INSTANCES = 200
_SERIES_FIELDS = (
    *("PatientID", "PatientName", "AccessionNumber", "StudyDate", "StudyInstanceUID"),
    *(
        "StudyDescription",
        "SeriesDescription",
        "BodyPartExamined",
        "NumberOfSeriesRelatedInstances",
    ),
)


class PacsError(InputError):
    """The PACS did not do what was asked. `refused` if it is well, but not for this one object."""

    def __init__(self, endpoint: Endpoint, cause: str, *, refused: bool = False) -> None:
        super().__init__(f"{endpoint.name} {cause}.")
        self.refused = refused


class Series(NamedTuple):
    """A search result. It names the patient, and is shown to the manager but never stored."""

    uids: str
    """The study's UID and the series', with a space between."""
    patient_id: str
    patient_name: str
    accession: str
    date: str
    modality: str
    description: str
    images: str


class _Session(requests.Session):
    def prepare_request(self, request: requests.Request) -> requests.PreparedRequest:
        # Debian's Orthanc 1.10 takes an escaped wildcard literally, and silently finds nothing.
        request.url = str(request.url).replace("%2A", "*")
        return super().prepare_request(request)


class Client:
    def __init__(self, endpoint: Endpoint) -> None:
        self.endpoint = endpoint
        self.session = _Session()
        # Credentials and identifiers go only where the administrator said.
        self.session.max_redirects = 0
        if endpoint.username:
            self.session.auth = HTTPBasicAuth(endpoint.username.encode(), endpoint.secret.encode())
        elif endpoint.secret:
            self.session.headers["Authorization"] = f"Bearer {endpoint.secret}"
        self._web = DICOMwebClient(
            endpoint.url,
            self.session,
            callback=_bound,
            timeout=SILENCE_SECONDS,
            permissive_uid=True,
        )
        self._web.set_http_retry_params(retry=False)

    def __enter__(self) -> "Client":
        return self

    def __exit__(self, *_: object) -> None:
        self.session.close()

    def search(self, filters: Mapping[str, str], *, offset: int, limit: int) -> list[Series]:
        query = partial(
            self._web.search_for_series, search_filters=dict(filters), fields=_SERIES_FIELDS
        )
        with self._explained():
            return [_series(found) for found in _paged(query, "SeriesInstanceUID", offset, limit)]

    def instances(self, study_uid: str, series_uid: str) -> list[str]:
        query = partial(self._web.search_for_instances, study_uid, series_uid)
        with self._explained():
            found = _paged(query, "SOPInstanceUID", 0, MAX_SERIES_INSTANCES + 1)
        if len(found) > MAX_SERIES_INSTANCES:
            cause = f"has more than {MAX_SERIES_INSTANCES} images in this series"
            raise PacsError(self.endpoint, cause, refused=True)
        return [text(instance, "SOPInstanceUID") for instance in found]

    def retrieve(self, study_uid: str, series_uid: str, instance_uid: str) -> bytes:
        with self._explained():
            dataset = self._web.retrieve_instance(study_uid, series_uid, instance_uid)
            dataset.save_as(file := io.BytesIO())
            return file.getvalue()

    def store(self, report: Dataset) -> None:
        with self._explained():
            reply = self._web.store_instances([report])
        if reply.get("FailedSOPSequence"):
            raise PacsError(self.endpoint, "did not accept the report", refused=True)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        """Put a failure in our own words, as the libraries' quote URLs with identifiers in them."""
        fail = partial(PacsError, self.endpoint)
        try:
            yield
        except InputError as error:
            raise fail(f"sent too much: {error}", refused=True) from None
        except requests.HTTPError as error:
            status = error.response.status_code
            if status in (401, 403):
                raise fail("refused the username, password or token") from None
            raise fail(f"answered with HTTP {status}", refused=status < 500) from None
        except requests.TooManyRedirects:
            raise fail("redirects elsewhere. An administrator must set its final address") from None
        except requests.exceptions.SSLError:
            raise fail("has a certificate that this machine does not trust") from None
        except requests.Timeout:
            raise fail("took too long to answer") from None
        except (requests.ConnectionError, requests.exceptions.ChunkedEncodingError):
            raise fail("cannot be reached, or stopped answering") from None
        except Exception:
            # Parsing what is not DICOM raises a dozen types.
            raise fail("gave an answer that is not DICOMweb", refused=True) from None


def _bound(response: requests.Response, **_: Any) -> None:
    """Limit a reply's size and duration. requests has only a limit on silence."""
    chunks, deadline = response.iter_content, time.monotonic() + REPLY_SECONDS

    def bounded(*args: Any, **kwargs: Any) -> Iterator[bytes]:
        size = 0
        for chunk in chunks(*args, **kwargs):
            check_file_size(size := size + len(chunk))
            if time.monotonic() > deadline:
                raise requests.Timeout
            yield chunk

    response.iter_content = bounded  # type: ignore[method-assign]


def _paged(
    query: Callable[..., list[dict[str, Any]]], key: str, offset: int, limit: int
) -> list[Dataset]:
    """Up to `limit` results, from a server that may give fewer at a time, or ignore the offset."""
    found: dict[str, Dataset] = {}
    while (before := len(found)) < limit:
        for item in query(offset=offset + before, limit=limit - before):
            dataset = Dataset.from_json(item)
            found[str(dataset[key].value)] = dataset
        if len(found) == before:
            break
    return list(found.values())[:limit]


def _series(found: Dataset) -> Series:
    day = text(found, "StudyDate")
    descriptions = ("StudyDescription", "SeriesDescription", "BodyPartExamined")
    return Series(
        uids=f"{found.StudyInstanceUID} {found.SeriesInstanceUID}",
        patient_id=text(found, "PatientID"),
        patient_name=text(found, "PatientName").replace("^", " "),
        accession=text(found, "AccessionNumber"),
        date=day and f"{day[:4]}-{day[4:6]}-{day[6:]}",
        modality=text(found, "Modality"),
        description=" · ".join(filter(None, (text(found, tag) for tag in descriptions))),
        images=text(found, "NumberOfSeriesRelatedInstances"),
    )
