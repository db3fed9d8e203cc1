import io
import shutil
import socket
import subprocess
from types import SimpleNamespace

import numpy as np
import pytest
from django.core.management import call_command
from pydicom import uid
from pynetdicom import AE, evt
from pynetdicom.sop_class import Verification

from annotate.analysis.refresh import schedule_refresh
from annotate.cases import films
from annotate.pacs.arrivals import add_from_pacs
from annotate.pacs.dimse import start_receiver
from annotate.pacs.management.commands import receive
from annotate.pacs.models import Origin
from benchmarks.site import free_port
from morphometry.imaging import limits
from tests.factories import make_reading
from tests.imaging.files import dicom, dicom_dataset, noise, ramp, saved
from tests.public_data import public

pytestmark = [pytest.mark.slow, pytest.mark.django_db(transaction=True)]


@pytest.fixture
def storescu(study, tmp_path):
    """Sends a file to a running receiver with dcmtk, and says whether it was accepted."""
    # pynetdicom installs a program of the same name, so the system's folders come first.
    if not (program := shutil.which("storescu", path="/usr/bin:/usr/local/bin")):
        pytest.skip("dcmtk is not installed")
    server = start_receiver(
        study=study, address=("127.0.0.1", 0), title="FIDUCIAL", senders=["XRAY"], report=print
    )

    def send(content, *options, sender="XRAY"):
        (path := tmp_path / "film.dcm").write_bytes(content)
        address = ["127.0.0.1", str(server.server_address[1])]
        command = [program, "-v", "-aet", sender, "-aec", "FIDUCIAL", *options, *address, path]
        return b"(Success)" in subprocess.run(command, capture_output=True, check=False).stderr

    yield send
    server.shutdown()


def test_an_image_that_is_stored_twice_is_one_case(study, storescu, capsys):
    content = dicom(PatientID="secret")
    assert storescu(content)
    assert storescu(content)

    assert np.array_equal(films.load_pixels(study.cases.get()), ramp())
    assert Origin.objects.get().tags["PatientID"] == "secret"
    assert "secret" not in capsys.readouterr().out + study.cases.get().name


def test_the_command_listens_on_loopback_until_it_is_interrupted(study, monkeypatch):
    port, answers = free_port(), []

    def echo_then_interrupt(_):
        (client := AE("XRAY")).add_requested_context(Verification)
        association = client.associate("127.0.0.1", port, ae_title="FIDUCIAL")
        answers.append(association.send_c_echo().Status)
        association.release()
        raise KeyboardInterrupt

    monkeypatch.setattr(receive, "time", SimpleNamespace(sleep=echo_then_interrupt))
    call_command(
        "receive", study.slug, "--from=XRAY", f"--port={port}", stdout=(out := io.StringIO())
    )

    assert answers == [0]
    assert f"on 127.0.0.1:{port}" in out.getvalue()
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(("127.0.0.1", port))


def test_a_compressed_image_is_received(study, storescu):
    assert storescu(public("files/dicom/cr_leg_j2k_lossless.dcm").read_bytes(), "-xv", "-R")
    assert study.cases.get().width == 1760


def test_strangers_bad_images_and_huge_ones_are_refused(study, storescu, monkeypatch, capsys):
    assert not storescu(dicom(), sender="STRANGER")
    empty = dicom_dataset()
    del empty.PixelData
    assert not storescu(saved(empty))
    assert "pixel data are missing" in capsys.readouterr().out
    monkeypatch.setattr(limits, "MAX_FILE_BYTES", 100_000)
    assert not storescu(dicom(noise(1, 2000, 2000), bits=8))
    assert capsys.readouterr().out == "", "it should be cut off before it has all arrived"
    assert not study.cases.exists()


@pytest.mark.parametrize(
    ("status", "result"),
    [(0, "Sent"), (0xA700, "Failed: Archive did not accept the report (status A700)")],
)
def test_reports_are_sent_by_c_store_to_where_their_case_came_from(
    study, reader, connect, pages, status, result
):
    received = []
    archive = AE("ARCHIVE")
    archive.add_supported_context(uid.ComprehensiveSRStorage)
    handlers = [(evt.EVT_C_STORE, lambda event: received.append(event.dataset.PatientID) or status)]
    server = archive.start_server(("127.0.0.1", 0), block=False, evt_handlers=handlers)
    try:
        endpoint = connect(f"dicom://ARCHIVE@127.0.0.1:{server.server_address[1]}")
        for n, origin in enumerate([None, connect(endpoint.url, name="Another hospital")]):
            content = dicom(noise(n, 1600, 1000), bits=8, PatientID=str(n))
            add_from_pacs(study=study, content=content, endpoint=origin, actor=None)
            make_reading(reader, study.cases.latest("pk"))
        schedule_refresh(study)

        assert pages.send(endpoint).result == {result: 1}
    finally:
        server.shutdown()
    assert received == ["0"]
