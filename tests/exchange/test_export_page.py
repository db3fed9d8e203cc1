import io
import zipfile
from datetime import timedelta

import pytest
from django.core.files.storage import default_storage
from django.urls import reverse
from django.utils import timezone

from annotate.exchange.chores import do_chores
from annotate.exchange.models import Export
from tests.exchange.bringing import bring, rows_of, table
from tests.factories import make_case, make_member, make_study, run_jobs


@pytest.fixture
def case(study):
    case = make_case(study, name="patient-name")
    bring(study, table([case.name]))
    return case


def url(name, study, *arguments):
    return reverse(f"exchange:{name}", args=[study.slug, *arguments])


@pytest.mark.parametrize(
    "route", [("export",), ("download", "landmarks"), ("prepared", 1), ("release_file", 1)]
)
def test_outsiders_readers_and_the_blinded_get_nothing(study, case, reader, client_of, route):
    address = url(route[0], study, *route[1:])
    assert client_of(make_member(make_study(), "manager")).get(address).status_code == 404
    assert client_of(reader).get(address).status_code == 403
    blinded = client_of(make_member(study, "manager", "reader")).get(address)
    assert (blinded.status_code, blinded.template_name) == (403, "studies/blinded.html")


def test_an_empty_study_says_what_to_do(study, manager, client_of):
    assert b"Nothing to export yet" in client_of(manager).get(url("export", study)).content


def test_the_page_says_what_each_format_cannot_hold(db, client_of, django_assert_max_num_queries):
    study = make_study("tibial_slope")
    bring(study, "case,reader,measurement,value\n1,a,slope_short,9")
    client = client_of(make_member(study, "manager"))
    with django_assert_max_num_queries(12):
        assert b"It has no lines or circles" in client.get(url("export", study)).content


def test_only_a_manager_gets_case_names(study, case, manager, client_of):
    for member, name in [(manager, "patient-name"), (make_member(study, "analyst"), str(case))]:
        reply = client_of(member).get(url("download", study, "landmarks"))
        assert reply.streaming
        assert {row["case"] for row in rows_of(reply.getvalue())} == {name}


def test_an_analysts_files_are_not_named_after_cases_and_hold_no_images(study, case, client_of):
    client = client_of(make_member(study, "analyst"))
    archive = zipfile.ZipFile(
        io.BytesIO(client.post(url("export", study), {"format": "labelme"}).getvalue())
    )
    assert archive.namelist() == [f"a/{case}.json", "NOTES.md"]
    assert b"patient-name" not in archive.read(f"a/{case}.json")
    refused = client.post(url("export", study), {"format": "coco", "images": "on"}, follow=True)
    assert b"Only a manager can export images" in refused.content


def test_suggestions_for_cases_that_may_yet_be_read_blind_are_left_out(db, client_of):
    study = make_study(kind="campaign")
    make_case(study, name="001")
    bring(study, table(), as_model="net")
    for roles, rows in [(["manager"], 5), (["manager", "reader"], 0)]:
        reply = client_of(make_member(study, *roles)).get(
            url("download", study, "landmarks"), {"content": "models"}
        )
        assert len(rows_of(reply.getvalue())) == rows


def test_a_slow_export_is_a_job_whose_file_is_its_members_for_a_day(
    study, case, manager, client_of, django_capture_on_commit_callbacks
):
    client = client_of(manager)
    client.post(url("export", study), {"format": "xlsx"})
    run_jobs()
    export = Export.objects.get()
    address = url("prepared", study, export.pk)
    assert address.encode() in client.get(url("export", study)).content
    assert client.get(address).getvalue().startswith(b"PK")
    assert client_of(make_member(study, "analyst")).get(address).status_code == 404

    Export.objects.update(created_at=timezone.now() - timedelta(days=2))
    with django_capture_on_commit_callbacks(execute=True):
        do_chores()
    assert not default_storage.exists(export.file.name)
