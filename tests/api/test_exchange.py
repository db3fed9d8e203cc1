import csv
import io

from django.core.files.uploadedfile import SimpleUploadedFile

from annotate.reading.models import Reading
from tests.api.calling import Caller, ok, refusal, text_file
from tests.exchange.bringing import table
from tests.factories import TPLO_MARKS, make_case, make_member, make_reading, points, run_jobs


def test_a_bulk_import_goes_in_whole_or_not_at_all_and_only_once(api, study):
    readings = [{"case": make_case(study).pk, "reader": "a", "marks": TPLO_MARKS} for _ in range(3)]
    outside = readings[2] | {"marks": points(eminence=(5000, 1))}
    reply = api.post("imports/readings/", readings=[*readings[:2], outside])
    assert reply.json()["detail"].startswith("readings.2: ")
    assert not Reading.objects.exists()

    assert ok(api.post("imports/readings/", readings=readings))["added"] == 3
    assert ok(api.post("imports/readings/", readings=readings))["unchanged"] == 3


def test_a_suggestion_is_never_a_reading_and_never_changes(api, study):
    case = make_case(study)

    def post(marks, **more):
        suggestions = [{"case": case.pk, "marks": marks, **more}]
        return api.post("suggestions/", model="Outside", suggestions=suggestions)

    marks = {"eminence": {"points": [[500.25, 300.5]], "uncertainty": 2.5}}
    assert ok(post(marks, values={"tpa": 25}))["model"]["kind"] == "outside"
    assert refusal(post(points(eminence=(1, 1)))) == (400, "refused")
    [stored] = ok(api.get("models/1/suggestions/"))["results"]
    assert (stored["marks"], stored["values"]) == (marks, {"tpa": [25, "deg", ""]})
    assert ok(api.get("readings/"))["results"] == []


def test_files_are_previewed_matched_and_then_stored(api, study):
    make_case(study, name="first")
    upload = ok(api.upload("imports/", files=[text_file("t.csv", table(["frist"]))]))
    path = f"imports/{upload['id']}/"
    assert refusal(api.post(f"{path}store/")) == (400, "refused")
    run_jobs()
    [unknown] = ok(api.get(path))["preview"]["unknown"]
    assert (unknown["name"], unknown["closest"]) == ("frist", "first")

    job = ok(api.post(f"{path}store/", matches={"case": {"frist": "first"}}))
    run_jobs()
    assert ok(api.get(f"/jobs/{job['id']}/"))["state"] == "done"
    assert Reading.objects.counted(study).count() == 1


def test_an_export_streams_or_takes_a_job(api, study, reader):
    make_reading(reader, make_case(study))
    streamed = api.get("export/", format="landmarks").getvalue().decode()
    assert len(list(csv.DictReader(io.StringIO(streamed)))) == len(TPLO_MARKS)

    assert refusal(api.get("export/", format="xlsx")) == (400, "refused")
    path = f"exports/{ok(api.post('exports/', format='xlsx'))['id']}/file/"
    assert api.get(path).status_code == 404
    run_jobs()
    assert api.get(path).getvalue().startswith(b"PK")


def test_a_release_becomes_a_study_again(api, study, reader):
    make_reading(reader, make_case(study))
    ok(api.post("releases/", licence="CC0-1.0"))
    run_jobs()
    file = SimpleUploadedFile("release.zip", api.get("releases/1/file/").getvalue())
    copy = ok(api.upload("/releases/import/", file=file))["study"]
    run_jobs()
    assert len(ok(api.get(f"/studies/{copy}/readings/"))["results"]) == 1


def test_a_release_with_images_is_only_for_a_manager(api, study, reader):
    make_reading(reader, make_case(study))
    ok(api.post("releases/"))
    run_jobs()
    analyst = Caller(make_member(study, "analyst"))
    assert analyst.get("releases/1/file/").getvalue().startswith(b"PK")
    study.releases.update(images=True)
    assert refusal(analyst.get("releases/1/file/")) == (403, "forbidden")
