import shutil

import pytest
from hypothesis import settings as hypothesis_settings
from playwright.sync_api import sync_playwright

from benchmarks.label_studio import CHROMIUM_FLAGS
from tests.factories import make_member, make_study

hypothesis_settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=50, database=None
)
hypothesis_settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Let `-m django_db` also select the tests that reach the database through a fixture."""
    for item in items:
        if "db" in item.fixturenames and not item.get_closest_marker("django_db"):
            item.add_marker("django_db")


@pytest.fixture(autouse=True)
def _own_files(settings, tmp_path_factory):
    settings.MEDIA_ROOT = tmp_path_factory.mktemp("files")


@pytest.fixture
def study(db):
    """A TPLO reliability study with no members."""
    return make_study()


@pytest.fixture
def manager(study):
    """A manager who does not read, and so is never blinded."""
    return make_member(study, "manager")


@pytest.fixture
def reader(study):
    return make_member(study)


@pytest.fixture
def client_of():
    """`client_of(member)` is a test client signed in as that member's user."""
    from django.test import Client

    def signed_in(member):
        client = Client()
        client.force_login(member.user)
        return client

    return signed_in


@pytest.fixture(scope="module")
def chromium():
    executable = shutil.which("chromium") or shutil.which("google-chrome")
    # Playwright keeps an event loop in this thread, which Django would take for async code.
    with pytest.MonkeyPatch.context() as patch, sync_playwright() as playwright:
        patch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")
        browser = playwright.chromium.launch(executable_path=executable, args=CHROMIUM_FLAGS)
        yield browser
        browser.close()


@pytest.fixture
def page_of(chromium, live_server, client_of):
    """`page_of(member, **context)` is a signed-in page. A script or CSP error fails the test."""
    contexts, errors = [], []

    def signed_in(member, **options):
        options = {"viewport": {"width": 1440, "height": 900}, **options}
        context = chromium.new_context(base_url=live_server.url, **options)
        contexts.append(context)
        session = client_of(member).cookies["sessionid"].value
        context.add_cookies([{"name": "sessionid", "value": session, "url": live_server.url}])
        context.on("weberror", lambda error: errors.append(str(error.error)))
        context.on("console", lambda m: "Content Security" in m.text and errors.append(m.text))
        return context.new_page()

    yield signed_in
    for context in contexts:
        context.close()
    assert errors == []
