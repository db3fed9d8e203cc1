import errno
import gzip
import logging

import pytest
from django.db import OperationalError
from django.templatetags.static import static
from django.test import Client
from django.urls import path

from annotate.site import urls
from annotate.site.logs import DiscreetFormatter
from annotate.site.static import folder_version

pytestmark = pytest.mark.django_db
ERRORS = {
    "bug": ValueError("Doe^Jane"),
    "disk": OSError(errno.ENOSPC, "No space left on device", "Doe_Jane.dcm"),
    "database": OperationalError("connection refused"),
}


def fail(request, token):
    raise ERRORS[request.GET["error"]]


@pytest.fixture
def failing(settings, reader):
    class Urls:
        urlpatterns = [path("fail/<token>/", fail), *urls.urlpatterns]
        handler500 = urls.handler500

    settings.ROOT_URLCONF = Urls
    client = Client(raise_request_exception=False)
    client.force_login(reader.user)
    return client


def test_health_needs_no_account_known_host_or_https(client, settings):
    settings.SECURE_SSL_REDIRECT = True
    assert client.get("/healthz", headers={"host": "web"}).status_code == 200
    assert client.get("/accounts/login/", headers={"host": "web"}).status_code == 400


def test_the_front_end_is_compressed_and_kept_for_good(client, settings):
    reply = client.get(static("site.css"), headers={"accept-encoding": "gzip"})
    assert gzip.decompress(reply.getvalue()) == (settings.ASSETS / "frontend/site.css").read_bytes()
    assert "immutable" in reply["Cache-Control"]


def test_changing_any_file_of_the_front_end_changes_its_urls(tmp_path):
    (tmp_path / "room").mkdir()
    (tmp_path / "room/keys.js").write_text("1")
    before = folder_version(tmp_path)
    (tmp_path / "room/keys.js").write_text("2")
    assert folder_version(tmp_path) != before


def test_pages_carry_a_strict_policy(client):
    policy = client.get("/accounts/login/")["Content-Security-Policy"]
    assert "default-src 'self'" in policy
    assert "unsafe" not in policy


def test_a_form_without_its_token_is_refused_in_words():
    reply = Client(enforce_csrf_checks=True).post("/accounts/login/")
    assert (reply.status_code, b"reload the page" in reply.content) == (403, True)


def test_a_script_gets_its_error_as_json(client):
    assert b"<h1>There is nothing here" in client.get("/nowhere/").content
    reply = client.get("/nowhere/", headers={"accept": "application/json"})
    assert reply.json()["detail"].startswith("There is nothing here")


def test_large_bodies_are_refused_by_their_declared_size(client, client_of, reader):
    def status(sender, size):
        return sender.post("/account/", CONTENT_LENGTH=str(size)).status_code

    assert status(client, 2_000_000) == 413
    assert status(client_of(reader), 9 * 2**30) == 413
    assert client_of(reader).post("/account/", {"note": "x" * 2_000_000}).status_code == 200


@pytest.mark.parametrize(
    ("error", "status", "words"),
    [("bug", 500, "went wrong"), ("disk", 503, "disk is full"), ("database", 503, "not available")],
)
def test_a_failure_is_told_and_logged_without_names_or_tokens(
    failing, caplog, error, status, words
):
    reply = failing.get("/fail/s3cret/", {"error": error})
    assert reply.status_code == status
    assert words in reply.text
    [record] = [record for record in caplog.records if record.levelno >= logging.ERROR]
    logged = DiscreetFormatter().format(record)
    assert "GET /fail/<token>/" in logged
    assert type(ERRORS[error]).__name__ in logged
    assert "Doe" not in logged + reply.text
    assert "s3cret" not in logged
