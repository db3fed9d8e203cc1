import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse
from playwright.sync_api import expect

from annotate.exchange.models import Upload
from annotate.reading.models import Reading
from annotate.site.storage import stored_files
from tests.exchange.bringing import bring, table
from tests.factories import make_case, make_member, make_study, run_jobs


@pytest.fixture
def address(study):
    make_case(study, name="001")
    return reverse("exchange:import", args=[study.slug])


def upload(client, address, text, name="t.csv"):
    reply = client.post(address, {"labels": SimpleUploadedFile(name, text.encode())})
    run_jobs(may_fail=True)
    return reply


def test_only_a_manager_imports(study, address, manager, client_of):
    preview = upload(client_of(manager), address, table()).url
    for page in (address, preview):
        assert client_of(make_member(study, "analyst", "reader")).post(page).status_code == 403
        assert client_of(make_member(make_study(), "manager")).post(page).status_code == 404


def test_nothing_is_stored_until_the_preview_is_confirmed(
    study, address, manager, client_of, django_capture_on_commit_callbacks
):
    client = client_of(manager)
    preview = upload(client, address, table()).url
    assert b"<strong>1</strong> new reading" in client.get(preview).content
    assert (Reading.objects.count(), study.members.count()) == (0, 1)

    client.post(preview, {"import": ""})
    with django_capture_on_commit_callbacks() as on_commit:
        run_jobs()
    assert b"Readings added: 1." in client.get(preview).content
    next(call for call in on_commit if "uploads/" in repr(call))()
    assert list(stored_files(study.folder)) == []


def test_a_choice_that_was_not_previewed_is_not_imported(address, manager, client_of):
    client = client_of(manager)
    preview = upload(client, address, table()).url
    client.post(preview, {"import": "", "as_model": "net"})
    run_jobs()
    assert b"suggestion by net" in client.get(preview).content
    assert not Upload.objects.get().imported


def test_differing_readings_are_replaced_only_with_a_tick(study, address, manager, client_of):
    bring(study, table())
    client = client_of(manager)
    preview = upload(client, address, table(shift=2)).url
    assert b"Tick this to import" in client.post(preview, {"import": ""}).content
    client.post(preview, {"import": "", "replace": "on"})
    run_jobs()
    assert Reading.objects.live().get().revision == 2


def test_a_bad_file_shows_its_row_as_text(address, manager, client_of):
    client = client_of(manager)
    preview = upload(client, address, table() + "\n001,b,eminence,<b>,2").url
    assert "t.csv, row 7: x is “&lt;b&gt;”" in client.get(preview).text
    assert client.post(preview, {"discard": ""}).url == address
    assert not Upload.objects.exists()


def test_images_are_not_kept(study, address, manager, client_of):
    assert b"These are images" in upload(client_of(manager), address, "pixels", "001.jpg").content
    assert list(stored_files(study.folder)) == []


@pytest.mark.browser
def test_unknown_names_are_matched_in_the_browser_and_the_result_exported(
    study, address, manager, page_of
):
    text = table(["left knee"], ["<i>r1</i>"]).replace("eminence", "eminense")
    page = page_of(manager)

    def submit(name):
        page.get_by_role("button", name=name, exact=True).click()
        page.wait_for_selector("[data-job]")
        run_jobs()

    page.goto(address)
    page.get_by_label("Files").set_input_files(
        {"name": "t.csv", "mimeType": "text/csv", "buffer": text.encode()}
    )
    submit("Preview")
    expect(page.get_by_text("does not know 2 of the names")).to_be_visible()
    expect(page.get_by_label("eminense")).to_have_value("eminence")
    page.get_by_label("left knee").fill("001")
    page.get_by_label("<i>r1</i>").select_option(label=manager.name)
    submit("Check again")
    submit("Import")
    expect(page.get_by_text("Readings added: 1.")).to_be_visible()

    page.get_by_role("link", name="Export").click()
    with page.expect_download() as download:
        page.get_by_role("button", name="Download CSV: Landmarks").click()
    assert f"001,{manager.name},eminence,500.0,300.0" in download.value.path().read_text()
