import hashlib
import io
import json
import re
import zipfile
from contextlib import ExitStack
from pathlib import Path

import mlcroissant
import numpy as np
import pytest
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command
from django.urls import reverse

from annotate.cases.adding import add_image
from annotate.cases.films import load_pixels
from annotate.exchange.models import Release
from annotate.exchange.release_import import import_release, study_for
from annotate.exchange.releases import make_release
from annotate.learning.versions import trained_patients
from annotate.reading.models import Reading
from annotate.studies.erasure import erase_patient
from annotate.studies.models import Study
from morphometry.errors import InputError
from morphometry.formats.release import Archive
from morphometry.imaging import Radiograph
from morphometry.marks import Spacing
from tests.exchange.bringing import bring, rows_of
from tests.factories import make_case, make_member, make_reading, make_study, points, run_jobs

pytestmark = pytest.mark.django_db(transaction=True)

PROTOCOL = """
name: Hand
landmarks: [{key: wrist}, {key: thumb}]
questions:
  - {key: quality, kind: choice, choices: [good, poor], required: false}
  - {key: remark, kind: text, required: false}
measurements: [{key: reach, value: "distance(wrist, thumb)"}]
"""
SECRET = "Secretname"


@pytest.fixture
def study():
    """Eight films of four patients, two readers twice, an adjudication, an exclusion, a model."""
    study, random = make_study(PROTOCOL), np.random.default_rng(1)
    readers = [make_member(study, name=f"{SECRET} {letter}") for letter in "ba"]
    for number in range(8):
        image = Radiograph(random.integers(4096, size=(48, 64), dtype=np.uint16), (100, 4000))
        case, _ = add_image(
            study=study, name=f"{SECRET}_{number}", image=image, spacing=Spacing(0.5, 0.25)
        )
        case.patient_key, case.split = f"{SECRET}{number // 2}", "train" if number == 0 else ""
        case.metadata = {"age": 20 + number, "referred_by": SECRET}
        case.exclusion_reason, case.burned_in = "Blurred" if number == 7 else "", number == 6
        case.save()
        for reader in readers:
            for round in (1, 2):
                wrist, thumb = np.array([[10, 10], [30 + 3 * number, 30]]) + random.random((2, 2))
                make_reading(reader, case, points(wrist=wrist, thumb=thumb), round=round)
    first = study.cases.earliest("pk")
    make_reading(readers[0], first, points(wrist=(9, 9), thumb=(31, 31)), purpose="adjudication")
    Reading.objects.update(answers={"quality": "good", "remark": SECRET}, comment=SECRET)
    bring(study, f"case,landmark,x,y\n{first.name},wrist,8,8", as_model="net")
    study.model_versions.get().trained_on.add(first)
    return study


def released(study, images=True, **options):
    with make_release(study=study, images=images, actor=None, **options).file.open("rb") as file:
        return file.read()


def files_of(content):
    archive = zipfile.ZipFile(io.BytesIO(content))
    return {name: archive.read(name) for name in archive.namelist()}


def imported(content, study=None):
    with ExitStack() as stack:
        archive = Archive(io.BytesIO(content), "r.zip", stack)
        study = study or study_for(archive=archive, owner=None)
        return study, import_release(study=study, archive=archive, actor=None)


@pytest.fixture
def unpacked(study, tmp_path):
    zipfile.ZipFile(io.BytesIO(released(study, licence="CC-BY-4.0"))).extractall(tmp_path)
    return tmp_path


def test_the_same_data_give_the_same_bytes_and_new_data_a_new_version(study):
    first = released(study)
    assert released(study) == first
    Release.objects.all().delete()
    assert released(study) == first
    assert Release.objects.get().sha256 == hashlib.sha256(first).hexdigest()

    make_reading(make_member(study), study.cases.earliest("pk"), points(wrist=(1, 1)))
    second = files_of(released(study))
    assert json.loads(second["release.json"])["version"] == 2
    assert second["cases.csv"] == files_of(first)["cases.csv"]


def test_it_names_nobody_and_its_checksums_cover_everything(study):
    files = files_of(released(study))
    assert [
        name for name, content in files.items() if SECRET.encode() in content + name.encode()
    ] == []
    sums = {f"{hashlib.sha256(c).hexdigest()}  {n}" for n, c in files.items() if n != "SHA256SUMS"}
    assert set(files["SHA256SUMS"].decode().splitlines()) == sums
    assert sum(name.startswith("images/") for name in files) == 6
    assert b"28 readings by 2 readers of 8 radiographs from 4 patients" in files["README.md"]


def test_ages_over_89_are_capped_in_years_and_in_months(study):
    given = [{"age": 97.0}, {"age": "93 years"}, {"age": "7 years"}, {"age_months": 96.0}]
    given.append({"age_months": 1150.0})
    for case, metadata in zip(study.cases.order_by("pk"), given, strict=False):
        study.cases.filter(pk=case.pk).update(metadata=metadata)
    lines = files_of(released(study, images=False))["cases.jsonl"].splitlines()
    assert [json.loads(line)["metadata"] for line in lines[:5]] == [
        *({"age": 90}, {}, {"age": "7 years"}),
        *({"age_months": 96}, {"age_months": 1080}),
    ]


def test_the_notes_of_an_imported_table_stay_on_the_site(study):
    row = f"case,measurement,value,note\n{SECRET}_1,reach,,{SECRET} moved"
    bring(study, row, reader="reader_c")
    bring(study, row, as_model="closed")
    files = files_of(released(study, images=False))
    assert [name for name, content in files.items() if SECRET.encode() in content] == []
    assert b"reader-03,1,reach,," in files["measurements.csv"]


def test_splits_keep_a_patient_together_and_the_consensus_has_its_provenance(study):
    files = files_of(released(study, images=False))
    cases = rows_of(files["cases.csv"])
    assert len({(case["patient"], case["split"]) for case in cases}) == 4
    assert [(case["split"], case["split_source"]) for case in cases[:2]] == [
        ("train", "declared")
    ] * 2
    consensus = rows_of(files["consensus.csv"])
    assert (consensus[0]["basis"], consensus[0]["x"]) == ("adjudicated", "9.0")
    assert (consensus[2]["basis"], consensus[2]["readers"]) == ("blind", "reader-01 | reader-02")
    assert 0 < float(consensus[2]["spread"]) < 1


def test_mlcroissant_validates_it_and_loads_its_tables(unpacked):
    dataset = mlcroissant.Dataset(unpacked / "croissant.json")
    assert dataset.metadata.issues.errors == set()
    counts = {
        table.id: len(list(dataset.records(table.id))) for table in dataset.metadata.record_sets
    }
    assert counts == {
        "cases": 8,
        "landmarks": 56,
        "measurements": 28,
        "consensus": 14,
        "consensus_measurements": 7,
        "answers": 28,
    }


def test_the_documented_examples_load_it(unpacked, monkeypatch):
    page = (Path(__file__).parents[2] / "docs/releases.md").read_text()
    monkeypatch.chdir(unpacked)
    with_pandas, with_torch = spaces = {}, {}
    for code, space in zip(re.findall(r"```python\n(.*?)```", page, re.S), spaces, strict=True):
        exec(code, space)
    assert with_pandas["by_reader"].shape == (7, 2)
    assert with_pandas["landmarks"]["x_mm"][0] == with_pandas["landmarks"]["x"][0] / 2
    assert with_torch["film"].shape == (1, 48, 64)
    assert with_torch["points"].tolist() == [[9, 9], [31, 31]]


@pytest.mark.parametrize("images", [True, False])
def test_it_imports_with_the_same_statistics_and_tables(study, images):
    content = released(study, images)
    copy, _ = imported(content)
    before, after = files_of(content), files_of(released(copy, images))
    assert json.loads(before["statistics.json"])["measurements"]["reach"]["inter"]["icc"] > 0.9
    for name in (
        "statistics.json",
        "landmarks.csv",
        "measurements.csv",
        "consensus.csv",
        "answers.csv",
    ):
        assert after[name] == before[name]
    splits = [[case["split"] for case in rows_of(files["cases.csv"])] for files in (before, after)]
    assert splits[0] == splits[1]
    assert imported(content, copy)[1].unchanged == 34


def test_an_imported_release_keeps_its_pixels_and_what_its_model_learned_from(study):
    copy, _ = imported(released(study))
    original, first = study.cases.earliest("pk"), copy.cases.earliest("pk")
    assert (load_pixels(first) == load_pixels(original)).all()
    assert (first.window_black, first.spacing_mm, first.metadata) == (100, (0.5, 0.25), {"age": 20})
    assert set(trained_patients(copy.model_versions.get())) == {first.patient_key}
    assert not copy.rounds.filter(closed_at=None).exists()


def test_a_changed_release_is_refused(study):
    files = files_of(released(study))
    files["cases.jsonl"] = files["cases.jsonl"].replace(b"9.0", b"8.0")
    with zipfile.ZipFile(changed := io.BytesIO(), "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    empty = make_study(PROTOCOL)
    with pytest.raises(InputError, match="jsonl: does not match its checksum"):
        imported(changed.getvalue(), empty)
    assert not empty.cases.exists()


def test_a_release_is_not_mixed_into_another_study(study):
    content = released(study, images=False)
    with pytest.raises(InputError, match="8 cases that are not in it"):
        imported(content, study)
    with pytest.raises(InputError, match="is a release"):
        bring(study, content, "r.zip")


def test_erasing_a_patient_withdraws_the_releases_that_hold_them(study, client_of):
    release = make_release(study=study, images=False, actor=None)
    erase_patient(case=make_case(study), actor=None)
    assert default_storage.exists(release.file.name)

    erase_patient(case=study.cases.earliest("pk"), actor=None)
    assert not default_storage.exists(release.file.name)
    client = client_of(make_member(study, "manager"))
    assert client.get(reverse("exchange:release_file", args=[study.slug, 1])).status_code == 404
    assert b"Withdrawn" in client.get(reverse("exchange:export", args=[study.slug])).content


def test_a_patient_erased_while_it_is_made_is_not_released(study):
    def erase_once(done, doing):
        if doing == "Adding the images" and (
            case := study.cases.filter(exclusion_reason="Blurred").first()
        ):
            case.delete()

    with pytest.raises(InputError, match="erased"):
        make_release(study=study, images=True, actor=None, progress=erase_once)
    assert default_storage.listdir(f"{study.folder}/releases") == ([], [])


def test_the_datasheet_counts_the_films_that_nobody_has_read(study):
    def datasheet():
        with make_release(study=study, images=False, actor=None).file.open("rb") as file:
            return files_of(file.read())["README.md"].decode()

    assert "cases that nobody has read | 0 |" in datasheet()
    make_case(study)
    assert "Nobody has read 1 of the radiographs." in datasheet()


def test_only_a_manager_downloads_a_release_that_has_images(study, client_of):
    make_release(study=study, images=True, actor=None)
    page = reverse("exchange:export", args=[study.slug])
    file = reverse("exchange:release_file", args=[study.slug, 1])
    for role, status in [("analyst", 403), ("manager", 200)]:
        client = client_of(make_member(study, role))
        assert (file in client.get(page).text) is (status == 200)
        assert client.get(file).status_code == status


def test_a_release_is_made_fetched_and_imported_on_the_pages(study, client_of):
    make = reverse("exchange:release", args=[study.slug])
    analyst = client_of(make_member(study, "analyst"))
    assert analyst.post(make).status_code == 403
    client_of(make_member(study, "manager")).post(make, {"release-description": "Drawn hands."})
    run_jobs()
    content = analyst.get(reverse("exchange:release_file", args=[study.slug, 1])).getvalue()
    assert b"Drawn hands." in files_of(content)["README.md"]

    page = reverse("exchange:import_release")
    assert (
        b"is not a Fiducial release"
        in analyst.post(page, {"file": SimpleUploadedFile("r.zip", b"no")}).content
    )
    progress = analyst.post(page, {"file": SimpleUploadedFile("r.zip", content)}).url
    run_jobs()
    assert b"Readings added: 33." in analyst.get(progress).content


def test_the_commands_make_and_import_a_release(study, tmp_path):
    call_command("export", study.slug, "--format=release", "--out", tmp_path / "r.zip")
    call_command("import_release", tmp_path / "r.zip", "--name=Copy")
    call_command("import_readings", make_study(PROTOCOL, name="Other").slug, tmp_path / "r.zip")
    assert [Reading.objects.counted(each).count() for each in Study.objects.all()] == [28] * 3
