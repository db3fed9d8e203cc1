import re
import subprocess
import sys

import pytest
from django.core.management import call_command
from django.urls import reverse


def test_the_schema_is_valid_and_has_no_warnings(tmp_path):
    call_command("spectacular", "--validate", "--fail-on-warn", "--file", tmp_path / "schema.yaml")
    assert "submit_reading" in (tmp_path / "schema.yaml").read_text()


@pytest.mark.browser
def test_the_docs_page_calls_the_api_with_nothing_from_another_host(
    page_of, manager, api, live_server
):
    page, asked = page_of(manager), []
    page.on("request", lambda request: asked.append(request.url))
    page.goto(reverse("api:docs"))
    page.get_by_role("button", name="Authorize", exact=True).click()
    page.locator(".modal-ux input").fill(api.secret)
    page.get_by_role("button", name="Apply credentials").click()
    page.get_by_role("button", name="Close", exact=True).click()
    page.locator(".opblock-tag[data-tag=Account]").click()
    page.get_by_text("The user whose token this is.").click()
    page.get_by_role("button", name="Try it out").click()
    page.get_by_role("button", name="Execute").click()
    page.locator(".live-responses-table").get_by_text(manager.user.username).wait_for()
    assert [url for url in asked if not re.match(f"{live_server.url}|data:|blob:", url)] == []


@pytest.mark.slow
def test_a_site_that_serves_only_pages_never_loads_the_api():
    script = (
        "import sys, django; django.setup(); from django.template import loader;"
        "loader.render_to_string('api/docs.html'); print('rest_framework.views' in sys.modules,"
        "'rest_framework.compat' in sys.modules, 'annotate.api.urls' in sys.modules)"
    )
    assert (
        subprocess.check_output([sys.executable, "-c", script], text=True) == "False False True\n"
    )
