import hashlib
import io
import json

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse
from PIL import Image

from annotate.cases import disk, urls
from annotate.cases.models import Case
from annotate.rounds.queue import next_assignment
from tests.factories import make_case, make_member, make_study
from tests.imaging.files import archive, dicom, noise, picture


@pytest.fixture
def client(manager, client_of):
    return client_of(manager)


def url(study, name, *arguments):
    return reverse(f"cases:{name}", args=[study.slug, *arguments])


def send(client, study, step, listing, contents=(), **fields):
    files = [SimpleUploadedFile("file", content) for content in contents]
    listing = SimpleUploadedFile("listing", json.dumps(listing).encode())
    return client.post(url(study, step), {"listing": listing, "files": files, **fields})


def upload(client, study, files, **fields):
    response = send(client, study, "upload", [{"path": p} for p in files], files.values(), **fields)
    return [json.loads(line) for line in response.streaming_content]


@pytest.mark.parametrize("route", urls.urlpatterns[0].url_patterns, ids=lambda route: route.name)
def test_every_page_is_for_this_studys_managers_only(study, add, client_of, route):
    arguments = [add("a", dicom()).pk, 0, 0, 0][: len(route.pattern.converters)]
    outsider = make_member(make_study(), "manager")
    colleague = make_member(study, "reader", "analyst", "adjudicator")

    for method in ("get", "post"):
        assert (
            getattr(client_of(outsider), method)(url(study, route.name, *arguments)).status_code
            == 404
        )
        assert (
            getattr(client_of(colleague), method)(url(study, route.name, *arguments)).status_code
            == 403
        )
        if arguments:
            through_their_own = url(outsider.study, route.name, *arguments)
            assert getattr(client_of(outsider), method)(through_their_own).status_code in (404, 405)


def test_an_upload_answers_for_each_file(study, client):
    zipped = archive({"b.png": picture(noise(2)), "../c.png": "x", "d.png": picture(noise(1))})
    files = {"a.png": picture(noise(1)), "empty.png": b"", "more.zip": zipped}

    head, *outcomes = upload(client, study, files, spacing="0.1")

    assert head["total"] == 5
    assert {outcome["path"]: outcome["status"] for outcome in outcomes} == {
        "a.png": "added",
        "empty.png": "refused",
        "../c.png": "refused",
        "b.png": "added",
        "d.png": "alias",
    }
    assert {case.spacing_mm for case in study.cases.all()} == {(0.1, 0.1)}


def test_the_plan_finds_companions_repeated_names_and_samples(study, client, monkeypatch):
    monkeypatch.setattr(disk, "LARGE_IMPORT_FILES", 3)
    listing = [{"path": path, "size": 9} for path in ("a/IM1", "a/IM1.json", "b/IM1", "b/IM2")]
    plan = send(client, study, "upload_plan", listing).json()
    assert plan["skipped"] == [False, True, False, False]
    assert [plan["repeated"][n] for n in (0, 2, 3)] == [True, True, False]
    assert plan["samples"] == [0, 2, 3]


def test_an_upload_that_cannot_fit_is_refused_beforehand(study, client):
    reply = send(client, study, "upload_estimate", [{"path": "a", "size": 2**50}], [dicom()])
    assert reply.status_code == 400
    assert "disk is too full" in reply.json()["error"]


def test_a_file_is_known_by_its_content_and_its_name(study, client):
    upload(client, study, {"a.dcm": (content := dicom())})
    digest = hashlib.sha256(content).hexdigest()
    listing = [
        {"path": "a.dcm", "digest": digest},
        {"path": "b.dcm", "digest": digest},
        {"path": "a.dcm", "digest": "0" * 64},
    ]
    assert send(client, study, "upload_known", listing).json() == {"known": [True, False, False]}


@pytest.mark.parametrize("listing", [None, [{"path": ""}], [{"path": "a"}, {"path": "b"}]])
def test_a_damaged_upload_is_refused(study, client, listing):
    assert send(client, study, "upload", listing, [dicom()]).status_code == 400


@pytest.mark.parametrize("text", ["knee", "secret-id", "SECRET-ACCESSION", "copy"])
def test_a_search_finds_names_and_ids_and_keeps_them_out_of_the_url(study, client, add, text):
    content = dicom(PatientID="secret-id", AccessionNumber="secret-accession")
    case = add("Left knee", content)
    add("A copy", content)
    make_case(study)

    response = client.post(url(study, "find"), {"text": text}, follow=True)

    assert list(response.context["cases"]) == [case]
    assert text not in response.redirect_chain[0][0]


def test_the_list_takes_the_same_queries_at_any_size(study, client, django_assert_num_queries):
    Case.objects.bulk_create(Case(study=study, name=f"{n:03}") for n in range(200))
    with django_assert_num_queries(7):
        response = client.get(url(study, "list"), {"page": 2})
    assert [case.name for case in response.context["cases"]] == [f"{n:03}" for n in range(48, 96)]


def test_markup_in_names_and_metadata_stays_text(study, client):
    case = make_case(study, name="<b>x</b>", metadata={"<i>": "<u>", "items": 1})
    for page in (url(study, "list"), url(study, "detail", case.pk)):
        text = client.get(page).text
        assert "&lt;b&gt;x" in text
        assert not any(tag in text for tag in ("<b>", "<i>", "<u>"))


@pytest.mark.parametrize("kind", ["JPEG", "PNG"])
def test_a_thumbnail_has_the_films_shape(study, client, add, kind):
    case = add("a", picture(noise(1, 600, 1200), kind))
    response = client.get(url(study, "thumbnail", case.pk))
    assert Image.open(io.BytesIO(response.content)).size == (256, 128)


def test_burnt_in_text_is_flagged_until_someone_has_looked(study, client, add):
    case = add("a", dicom(BurnedInAnnotation="YES"))
    assert "may show a patient’s name" in client.get(url(study, "list")).text
    client.post(url(study, "clear_flag", case.pk))
    assert "may show a patient’s name" not in client.get(url(study, "list")).text


@pytest.mark.parametrize(
    ("content", "message"), [(b"case,split\na,test", "table: 1"), (b"case,split\na,x", "row 2")]
)
def test_a_case_table_is_uploaded(study, client, content, message):
    make_case(study, name="a")
    table = SimpleUploadedFile("cases.csv", content)
    assert message in client.post(url(study, "table"), {"table": table}, follow=True).text


def test_flagged_films_reach_readers_only_once_they_are_released(study, client, reader):
    first, second, third = (make_case(study, burned_in=True, name=name) for name in "abc")
    elsewhere = make_case(make_study(), burned_in=True)
    assert next_assignment(reader=reader) is None
    assert url(study, "clear_flags") in client.get(url(study, "list"), {"show": "burned_in"}).text

    client.post(url(study, "clear_flags"), {"cases": [first.pk, elsewhere.pk]})
    assert next_assignment(reader=reader).case == first
    assert client.post(url(study, "clear_flag", second.pk)).url == url(study, "detail", third.pk)
    client.post(url(study, "clear_flags") + "?show=burned_in", {"all": ""})
    assert list(Case.objects.filter(burned_in=True)) == [elsewhere]
