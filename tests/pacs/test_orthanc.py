import io

import highdicom
import numpy as np
import pytest
from django.apps import apps
from django.core import serializers
from pydicom import dcmread

from annotate.analysis.refresh import schedule_refresh
from annotate.cases import films
from annotate.pacs import searching, views
from annotate.pacs.models import Origin
from tests.factories import make_reading
from tests.imaging.files import dicom, noise
from tests.public_data import public

pytestmark = pytest.mark.slow


def pixels(n):
    return noise(n, 1600, 1000) if n == 0 else noise(n)


@pytest.fixture(scope="module")
def archive(orthanc):
    for n in range(5):
        tags = {
            "PatientID": f"secret-{n}",
            "PatientName": f"Sécret^Name{n}",
            "SpecificCharacterSet": "ISO_IR 100",
            "AccessionNumber": f"secret-a{n}",
            "StudyDate": f"2020010{n + 1}",
            "StudyDescription": "Left stifle",
            "StudyInstanceUID": f"1.2.3.777.{n}",
            "ImagerPixelSpacing": [0.1, 0.1],
        }
        assert orthanc.call("POST", "/instances", data=dicom(pixels(n), bits=8, **tags)).ok
    return orthanc


@pytest.fixture
def endpoint(archive, connect):
    return connect(archive.url)


def patients(response):
    return sorted(series.patient_id for _, series in response.context["results"])


@pytest.mark.usefixtures("endpoint")
def test_a_search_matches_and_pages(pages, monkeypatch):
    assert patients(pages.search(accession="secret-a3")) == ["secret-3"]
    assert patients(pages.search(since="2020-01-04", patient_name="S")) == [
        "secret-3",
        "secret-4",
    ]
    assert "nothing that matches" in pages.search(patient_id="nobody").text

    monkeypatch.setattr(searching, "PAGE_SIZE", 3)
    monkeypatch.setattr(views, "PAGE_SIZE", 3)
    first = pages.search(description="stifle", modality="cr")
    second = pages.search(description="stifle", modality="cr", offset=first.context["next"])
    assert sorted(patients(first) + patients(second)) == [f"secret-{n}" for n in range(5)]
    assert second.context["next"] is None
    assert "no-store" in first["Cache-Control"]


def test_a_wrong_password_is_said_so(archive, connect, pages):
    connect(archive.url, secret="wrong")
    assert "refused the username, password or token" in pages.search(modality="CR").text


def test_a_pull_adds_each_film_once_and_leaves_no_identifier_readable(study, endpoint, pages):
    assert pages.pull(endpoint, patient_id="secret-1").result == {"Added": 1}
    assert np.array_equal(films.load_pixels(study.cases.get()), pixels(1))
    job = pages.pull(endpoint, description="stifle", modality="CR")

    assert job.result == {"Added": 4, "Already in the study": 1}
    assert job.arguments["series"] == []
    ours = [m for m in apps.get_models() if m.__module__.startswith("annotate.")]
    dump = "".join(serializers.serialize("json", model._default_manager.all()) for model in ours)
    assert not any(text in dump for text in ("secret-", "Name1", "1.2.3.777", "test-password"))

    study.cases.all().delete()
    assert not Origin.objects.exists()


def test_compressed_films_are_pulled_as_they_are(study, archive, endpoint, pages):
    content = public("files/dicom/cr_hip_jpeg_12bit.dcm").read_bytes()
    assert archive.call("POST", "/instances", data=content).ok
    assert pages.pull(endpoint, patient_name="Compressed").result == {"Added": 1}
    assert study.cases.get().spacing_mm == (0.2, 0.2)


def test_a_report_lands_in_the_patients_study_once(study, reader, archive, endpoint, pages):
    pages.pull(endpoint, patient_id="secret-0")
    make_reading(reader, study.cases.get())
    schedule_refresh(study)

    assert pages.send(endpoint).result == {"Sent": 1}
    assert pages.send(endpoint).result == {"Unchanged since they were sent": 1}

    query = {"Level": "Instance", "Query": {"StudyInstanceUID": "1.2.3.777.0", "Modality": "SR"}}
    (stored,) = archive.call("POST", "/tools/find", json=query).json()
    report = highdicom.sr.srread(
        io.BytesIO(archive.call("GET", f"/instances/{stored}/file").content)
    )
    assert (report.PatientID, report.PatientName) == ("secret-0", "Sécret^Name0")
    (group,) = report.content.get_image_measurement_groups()[:1]
    values = {item.name.value: item.value for item in group.get_measurements()}
    assert values["tpa"] == pytest.approx(26.565, abs=0.001)
    assert pages.pull(endpoint, patient_id="secret-0", modality="SR").result == {
        "Failed: the DICOM file has no pixel data (Comprehensive SR Storage)": 1
    }


def test_a_chosen_frame_is_pulled_and_its_report_names_it(study, reader, archive, endpoint, pages):
    frames = np.stack([np.zeros_like(pixels(0)), pixels(0)])
    content = dicom(frames, bits=8, PatientID="frames", StudyInstanceUID="1.2.3.888")
    assert archive.call("POST", "/instances", data=content).ok
    (refusal,) = pages.pull(endpoint, patient_id="frames").result
    assert "holds 2 frames" in refusal
    assert pages.pull(endpoint, frame=2, patient_id="frames").result == {"Added": 1}
    assert np.array_equal(films.load_pixels(study.cases.get()), pixels(0))

    make_reading(reader, study.cases.get())
    schedule_refresh(study)
    pages.send(endpoint)
    query = {"Level": "Instance", "Query": {"StudyInstanceUID": "1.2.3.888", "Modality": "SR"}}
    (stored,) = archive.call("POST", "/tools/find", json=query).json()
    report = dcmread(io.BytesIO(archive.call("GET", f"/instances/{stored}/file").content))
    assert {e.value for e in report.iterall() if e.keyword == "ReferencedFrameNumber"} == {2}
