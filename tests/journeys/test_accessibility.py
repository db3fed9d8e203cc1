"""axe on every page: those that links lead to, and those that take a form or a secret to reach."""

import os
import re
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from django.test.signals import template_rendered
from django.urls import resolve, reverse
from playwright.sync_api import Error

from annotate.accounts.first import first_account_path
from annotate.accounts.recovery import password_reset_path
from annotate.analysis.reports import request_report
from annotate.demo import studies as demo
from annotate.exchange.releases import make_release
from annotate.pacs.models import Endpoint
from annotate.rounds.planning import create_round
from annotate.studies.invitations import invite
from tests.factories import TPLO_MARKS, make_member, make_study, make_user, run_jobs
from tests.protocols.bench import Bench
from tests.reading.room import make_film
from tests.rounds.steps import read

pytestmark = [pytest.mark.browser, pytest.mark.django_db(transaction=True)]

ROOT = Path(__file__).parents[2]
RUN_AXE = """async () => {
  const { violations } = await axe.run({
    runOnly: ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa"],
    resultTypes: ["violations"],
    preload: false,
  });
  return violations.map(({ id, help, nodes }) =>
    `${id}: ${help}: ${nodes.slice(0, 3).map(node => node.target).join(" | ")}`);
}"""
PASSWORD = "a throw-away password"
LINKS = "links => links.map(link => link.getAttribute('href'))"


@pytest.fixture
def axe():
    script = ROOT / "node_modules/axe-core/axe.min.js"
    if not script.exists():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("axe-core is missing: run npm ci")
    return script.read_text()


@pytest.fixture
def unvisited():
    """The templates of whole pages, less each one that has been rendered so far."""
    folder = ROOT / "templates"
    names = {
        path.relative_to(folder).as_posix()
        for path in folder.rglob("*.html")
        if re.search(r"{% extends|<!doctype", path.read_text(), re.IGNORECASE)
    }

    def note(template, **_):
        names.discard(template.name)

    template_rendered.connect(note)
    yield names
    template_rendered.disconnect(note)


class Audit:
    def __init__(self, axe):
        self.axe, self.routes, self.faults = axe, set(), []

    def check(self, page):
        """Run axe on the page as it stands, once its script has drawn a film or the API."""
        if page.locator("#room-data, #film-data").count():
            page.locator(".viewer-stage[data-sharp]").wait_for()
        if page.locator("#reference").count():
            page.locator(".opblock-tag").first.wait_for()
        page.evaluate(self.axe)
        self.faults += [f"{urlsplit(page.url).path} {fault}" for fault in page.evaluate(RUN_AXE)]

    def visit(self, page, *paths):
        for path in paths:
            page.goto(path)
            self.check(page)

    def crawl(self, page, path):
        """Visit a page, and one page for each route that can be reached from it by links."""
        self.routes.add(resolve(urlsplit(path).path).route)
        try:
            reply = page.goto(path)
        except Error as error:
            if "Download is starting" in str(error):
                return
            raise
        if "html" not in reply.headers["content-type"]:
            return
        if not reply.ok:
            self.faults.append(f"{path} is linked to, but answers {reply.status}")
        self.check(page)
        for link in page.locator("a[href^='/']:not([download])").evaluate_all(LINKS):
            if resolve(urlsplit(link).path).route not in self.routes:
                self.crawl(page, link)


def small_demo(monkeypatch):
    """The manager of the demo's first study, cut to a few films, with a report and a release."""
    monkeypatch.setattr(demo, "FILMS", 5)
    monkeypatch.setattr(demo, "DESIGNS", demo.DESIGNS[:1])
    [study] = demo.create_demo(owner=make_user(is_superuser=True, password=PASSWORD))
    owner = study.members.get(is_manager=True)
    request_report(actor=owner, options={})
    run_jobs()
    make_release(study=study, images=False, actor=owner)
    Endpoint.objects.create(name="Archive", url="http://127.0.0.1:1/").studies.add(study)
    return owner


def before_signing_in(audit, page, owner):
    _, secret = invite(study=owner.study, roles=["reader"], actor=owner)
    audit.visit(
        page,
        *map(reverse, ["account_login", "account_reset_password", "account_signup"]),
        reverse("studies:invitation", args=[secret]),
        reverse("studies:invitation", args=["expired"]),
        password_reset_path(owner.user),
    )


def as_the_administrator(audit, page):
    audit.visit(page, reverse("account_reauthenticate"))
    page.get_by_label("Password").fill(PASSWORD)
    with page.expect_navigation():
        page.keyboard.press("Enter")
    audit.crawl(page, "/")
    audit.visit(page, reverse("demo:create"), "/no-such-page/")


def measuring_one_film(audit, page):
    page.goto(reverse("protocols:quick"))
    Bench(page).click(*(mark["points"][0] for mark in TPLO_MARKS.values()))
    page.click("#confirm")
    audit.check(page)
    with page.expect_popup() as plan:
        page.get_by_role("button", name="Print the plan").click()
    plan.value.wait_for_load_state()
    audit.check(plan.value)


def previewing_an_import(audit, page, study):
    page.goto(reverse("exchange:import", args=[study.slug]))
    table = b"case,reader,landmark,x,y\nphantom_01,a,eminence,9,9\nunknown,a,eminence,9,9"
    page.get_by_label("Files").set_input_files(
        {"name": "t.csv", "mimeType": "text/csv", "buffer": table}
    )
    with page.expect_navigation():
        page.get_by_role("button", name="Preview").click()
    run_jobs()
    audit.visit(page, page.url)


def as_a_blind_reader(audit, page, reader):
    study, expert = reader.study, make_member(reader.study)
    for _ in range(2):
        make_film(study)
    settings = {"subset_size": 1, "reference": expert, "tolerance": 2}
    training = create_round(study=study, purpose="concordance", actor=None, **settings)
    names = ["studies:unblind", "analysis:report", "reading:room"]
    unblind, report, room = (reverse(name, args=[study.slug]) for name in names)
    audit.visit(page, unblind, report, room)
    read(expert)
    read(reader)
    audit.visit(page, room)
    audit.crawl(page, reverse("rounds:concordance", args=[study.slug, training.pk]))


def test_axe_finds_no_fault_on_any_page(axe, unvisited, page_of, monkeypatch):
    audit, reader = Audit(axe), make_member(make_study(), "manager", "reader")
    visitor = page_of(reader)
    visitor.context.clear_cookies()
    audit.visit(visitor, first_account_path())
    owner = small_demo(monkeypatch)
    before_signing_in(audit, visitor, owner)
    page = page_of(owner)
    as_the_administrator(audit, page)
    measuring_one_film(audit, page)
    previewing_an_import(audit, page, owner.study)
    as_a_blind_reader(audit, page_of(reader), reader)

    assert audit.faults == []
    assert unvisited == set()
