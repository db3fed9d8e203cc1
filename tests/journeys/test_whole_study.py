"""A whole study in the browser, on real films, against the site as `fiducial start` runs it."""

import csv
import json
import re
from collections import defaultdict
from math import dist

import pytest
from playwright.sync_api import expect

from benchmarks.site import PASSWORD, Site, wait_for
from tests.public_data import public

pytestmark = [pytest.mark.browser, pytest.mark.slow]

FILMS = ["001", "002", "003", "004", "005"]
WIDTH, HEIGHT = 1935, 2400
PATIENCE_MS = 60_000


@pytest.fixture
def doctors():
    """`doctors[reader][case][landmark]`, as the public table has them."""
    points = defaultdict(lambda: defaultdict(dict))
    with public("data/cephalograms/two_readers.csv").open() as file:
        for row in csv.DictReader(file):
            points[row["reader"]][row["case"]][row["landmark"]] = float(row["x"]), float(row["y"])
    return points


@pytest.fixture
def site(tmp_path):
    with Site(tmp_path, env={"FIDUCIAL_TRAINING_EFFORT": "0.02"}) as running:
        yield running


class Person:
    """Somebody at a browser of their own, who has just made an account from a link."""

    def __init__(self, chromium, site, name, link):
        context = chromium.new_context(base_url=site.url, viewport={"width": 1440, "height": 1200})
        context.set_default_timeout(PATIENCE_MS)
        self.site, self.name, self.page = site, name, context.new_page()
        self.page.goto(link)
        self.page.get_by_label("Username").fill(name)
        self.page.get_by_label("Password", exact=True).fill(PASSWORD)
        self.page.get_by_label("Password again").fill(PASSWORD)
        self.page.keyboard.press("Enter")
        self.page.get_by_role("button", name="Sign out").wait_for()
        self.stage = self.page.locator("#film .viewer-stage")

    def open(self, tab):
        self.page.goto("/studies/heads/")
        self.page.get_by_role("navigation", name="Study").get_by_role("link", name=tab).click()

    def enter_room(self):
        self.page.goto("/studies/heads/")
        self.page.get_by_role("link", name="Read", exact=True).first.click()

    def film_in_hand(self):
        """The case on screen. The page does not say which it is, so the test asks the database."""
        expect(self.stage).to_have_attribute("data-sharp", re.compile("."), timeout=PATIENCE_MS)
        token = self.stage.get_attribute("data-sharp").split("/")[-3].replace("-", "")
        join = "rounds_assignment a JOIN cases_case c ON c.id = a.case_id"
        return self.site.query(f"SELECT c.name FROM {join} WHERE a.token = '{token}'")[0][0]

    def on_page(self, x, y):
        box = self.stage.bounding_box()
        zoom = min(box["width"] / WIDTH, box["height"] / HEIGHT)
        return (
            box["x"] + box["width"] / 2 + (x - WIDTH / 2) * zoom,
            box["y"] + box["height"] / 2 + (y - HEIGHT / 2) * zoom,
        )

    def place(self, points):
        for point in points:
            self.page.mouse.click(*self.on_page(*point))

    def submit(self):
        before = self.stage.get_attribute("data-sharp")
        self.page.wait_for_timeout(300)
        self.page.keyboard.press("Enter")
        confirm = self.page.get_by_role("button", name="They are right")
        moved_on = self.page.locator(
            f"#film .viewer-stage[data-sharp]:not([data-sharp='{before}'])"
        )
        ended = moved_on.or_(self.page.locator(".empty"))
        ended.or_(confirm).first.wait_for()
        if confirm.is_visible():
            confirm.click()
            ended.wait_for()

    def read_all(self, points_by_case):
        self.enter_room()
        for index in range(len(FILMS)):
            points = list(points_by_case[self.film_in_hand()].values())
            self.place(points[:7])
            if index == 0:
                self.page.reload()
                self.film_in_hand()
            self.place(points[7:])
            self.submit()

    def add_round(self, mode):
        self.page.goto("/studies/heads/rounds/new/")
        self.page.get_by_role("radio", name=mode).check()
        self.page.locator("[name=washout_days]").fill("0")
        self.page.locator("main button.primary").click()
        self.page.wait_for_url("**/rounds/")

    def download(self, table):
        self.open("Export")
        with self.page.expect_download() as download:
            self.page.get_by_role("button", name=f"Download CSV: {table}").click()
        return list(csv.DictReader(download.value.path().read_text("utf-8-sig").splitlines()))


def test_two_readers_from_the_first_link_to_the_exports(chromium, site, doctors):
    owner = Person(chromium, site, "owner", site.first_account_path())
    page = owner.page
    page.get_by_role("link", name="study").first.click()
    page.get_by_label("Name", exact=True).fill("Heads")
    page.get_by_role("radio", name="cephalometry").check()
    page.get_by_role("button", name="Create the study").click()

    owner.open("Cases")
    page.get_by_text("Give them a pixel size").click()
    page.locator("#upload [name=spacing]").fill("0.1")
    page.locator("#files").set_input_files(
        [public(f"data/cephalograms/images/{f}.jpg") for f in FILMS]
    )
    expect(page.locator("ul.cases li")).to_have_count(len(FILMS), timeout=PATIENCE_MS)

    owner.open("Team")
    page.get_by_role("button", name="Make a link").click()
    link = page.get_by_label("Invitation link").input_value()
    colleague = Person(chromium, site, "colleague", link)

    owner.open("Report")
    expect(page.get_by_role("heading", level=1)).to_contain_text("Hidden")
    owner.read_all(doctors["senior"])
    colleague.read_all(doctors["junior"])
    owner.add_round("Blind")
    owner.read_all(doctors["junior"])
    colleague.read_all(doctors["senior"])

    owner.add_round("Assisted")
    suggested = (
        "SELECT c.name, s.marks FROM learning_suggestion s JOIN cases_case c ON c.id = case_id"
    )
    wait_for(lambda: len(site.query(suggested)) == len(FILMS), "the suggestions", seconds=400)
    colleague.enter_room()
    corrected = colleague.film_in_hand()
    sella = json.loads(dict(site.query(suggested))[corrected])["sella"]["points"][0]
    colleague.page.mouse.move(*colleague.on_page(*sella))
    colleague.page.mouse.down()
    colleague.page.mouse.move(*colleague.on_page(sella[0] + 30, sella[1]), steps=3)
    colleague.page.mouse.up()
    colleague.submit()

    owner.open("Report")
    page.get_by_role("button", name="Make the report").click()
    page.get_by_role("link", name="JSON").wait_for(timeout=3 * PATIENCE_MS)
    expect(page.locator("main")).to_contain_text("Bland–Altman")
    statistics = page.request.get(
        page.get_by_role("link", name="JSON").get_attribute("href")
    ).json()
    sna = statistics["measurements"]["sna"]
    assert (sna["cases"], sna["readers"]) == (len(FILMS), 2)
    for kind in ("inter", "intra"):
        assert sna[kind]["ci"][0] < sna[kind]["icc"] < sna[kind]["ci"][1]
    assert statistics["landmarks"]["sella"]["unit"] == "mm"

    landmarks = owner.download("Landmark")
    first_round = [row for row in landmarks if (row["reader"], row["round"]) == ("owner", "1")]
    assert len(first_round) == 19 * len(FILMS)
    for row in first_round:
        clicked = doctors["senior"][row["case"]][row["landmark"]]
        assert dist((float(row["x"]), float(row["y"])), clicked) < 3
    origins = {row["landmark"]: row["origin"] for row in landmarks if row["mode"] == "assisted"}
    assert origins.pop("sella") == "corrected"
    assert set(origins.values()) == {"accepted"}
    assert {row["reader"] for row in owner.download("Consensus")} == {"consensus"}
    values = [row for row in owner.download("Measurement") if row["measurement"] == "sna"]
    assert len([row for row in values if 70 < float(row["value"]) < 100]) >= 4 * len(FILMS)
