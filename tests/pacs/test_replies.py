"""A PACS that is slow, failing or odd, played by a server of the tests' own."""

import time
from urllib.parse import parse_qs, urlsplit

import pytest

from annotate.analysis.refresh import schedule_refresh
from annotate.pacs import dicomweb
from annotate.pacs.arrivals import add_from_pacs
from annotate.pacs.dicomweb import Client, PacsError
from morphometry.imaging import limits
from tests.factories import make_reading
from tests.imaging.files import dicom, dicom_dataset, noise


def item(n):
    uids = {"0020000D": "1.2", "0020000E": f"1.2.{n}", "00080018": f"1.2.3.{n}"}
    return {tag: {"vr": "UI", "Value": [uid]} for tag, uid in uids.items()}


def offset(request):
    return int(parse_qs(urlsplit(request.path).query).get("offset", [0])[0])


def found(endpoint):
    with Client(endpoint) as client:
        return [series.uids for series in client.search({}, offset=0, limit=10)]


def test_pages_shorter_than_was_asked_for_are_joined(connect, scripted):
    url = scripted(lambda r: r.answer([item(n) for n in range(5)][offset(r) :][:2]))
    assert found(connect(url)) == [f"1.2 1.2.{n}" for n in range(5)]


def test_a_server_that_ignores_the_offset_is_not_asked_for_ever(connect, scripted):
    assert len(found(connect(scripted(lambda r: r.answer([item(1), item(2)]))))) == 2


def test_no_content_is_an_empty_result(connect, scripted):
    assert found(connect(scripted(lambda r: r.answer(status=204)))) == []


def test_a_secret_without_a_username_is_a_bearer_token(connect, scripted):
    seen = []
    url = scripted(lambda r: (seen.append(r.headers["Authorization"]), r.answer(status=204)))
    found(connect(url, username="", secret="token"))
    assert seen == ["Bearer token"]


def drip(request):
    request.answer()
    for _ in range(40):
        request.wfile.write(b" " * 20_000)
        time.sleep(0.02)


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (lambda r: r.answer(status=500), "answered with HTTP 500"),
        (lambda r: r.answer(status=503), "answered with HTTP 503"),
        (lambda r: r.answer(status=302, Location="/elsewhere"), "redirects elsewhere"),
        (lambda r: r.answer(b"<html>Sign in</html>", kind="text/html"), "not DICOMweb"),
        (lambda r: r.answer([{"name": "x"}]), "not DICOMweb"),
        (lambda r: r.answer(b"[", **{"Content-Length": "99"}), "stopped answering"),
        (lambda r: r.answer(b" " * 2_000_000), "sent too much"),
        (lambda r: None, "stopped answering"),
        (lambda r: time.sleep(0.8), "took too long"),
        (drip, "took too long"),
    ],
)
def test_a_failure_is_put_in_words_without_the_query(
    connect, scripted, pages, monkeypatch, caplog, reply, cause
):
    monkeypatch.setattr(dicomweb, "SILENCE_SECONDS", 0.5)
    monkeypatch.setattr(dicomweb, "REPLY_SECONDS", 0.5)
    monkeypatch.setattr(limits, "MAX_FILE_BYTES", 1_000_000)
    connect(scripted(reply))

    (error,) = pages.search(patient_id="secret").context["form"].non_field_errors()

    assert cause in error
    assert "secret" not in error + caplog.text


@pytest.mark.parametrize(("status", "state", "cases"), [(404, "done", 2), (500, "failed", 1)])
def test_a_missing_image_is_noted_and_an_outage_ends_the_pull(
    study, connect, scripted, pages, status, state, cases
):
    def reply(request):
        path = urlsplit(request.path).path
        if path.endswith(("series", "instances")):
            count = 1 if path.endswith("series") else 3
            request.answer([item(n) for n in range(count)][offset(request) :])
        elif path.endswith(".1"):
            request.answer(status=status)
        else:
            film = dicom(noise(int(path[-1])), bits=8)
            part = b"--b\r\nContent-Type: application/dicom\r\n\r\n" + film + b"\r\n--b--"
            request.answer(part, kind="multipart/related; boundary=b")

    job = pages.pull(connect(scripted(reply)), modality="CR")

    assert (job.state, study.cases.count(), job.arguments["series"]) == (state, cases, [])
    assert f"HTTP {status}" in f"{job.message} {job.result}"


def test_a_report_that_is_listed_as_failed_is_not_taken_for_sent(connect, scripted):
    failed = {"00081198": {"vr": "SQ", "Value": [{"00081197": {"vr": "US", "Value": [272]}}]}}
    endpoint = connect(scripted(lambda r: r.answer(failed, status=202)))
    with Client(endpoint) as client, pytest.raises(PacsError, match="did not accept"):
        client.store(dicom_dataset())


def test_a_received_case_is_sent_once_to_each_pacs(study, reader, connect, scripted, pages):
    content = dicom(noise(0, 1600, 1000), bits=8)
    add_from_pacs(study=study, content=content, endpoint=None, actor=None)
    make_reading(reader, study.cases.get())
    schedule_refresh(study)
    first, second = (connect(scripted(lambda r: r.answer({})), name=name) for name in "AB")
    assert pages.send(first).result == pages.send(second).result == {"Sent": 1}
    assert pages.send(first).result == {"Unchanged since they were sent": 1}
