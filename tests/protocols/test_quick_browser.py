import base64
import io
import re
from types import SimpleNamespace

import pytest
from django.urls import reverse
from PIL import Image
from playwright.sync_api import expect

from annotate.learning.models import ModelVersion
from annotate.protocols.models import LooseFilm
from tests.factories import run_jobs
from tests.protocols.bench import GREY, Bench
from tests.protocols.readings import TPLO
from tests.public_data import public

pytestmark = pytest.mark.browser

# Model-labelled, on the lines that are burnt into the films, in the protocol's order.
STIFLES = {
    "dog_a2": (26.57, [(360, 1290), (418.5, 300), (374, 294.5), (460, 343), (266, 376)]),
    "dog_b1": (22.17, [(248.5, 1217), (279, 160), (231, 153), (306, 187), (121, 250)]),
    "dog_c1": (34.05, [(430.5, 1235), (442, 156), (392, 145.5), (485, 210), (257, 229)]),
}


@pytest.fixture
def page(page_of, manager):
    page = page_of(manager)
    page.goto(reverse("protocols:quick"))
    return page


@pytest.mark.parametrize("name", STIFLES)
def test_a_stifle_gives_its_burnt_in_angle(page, name):
    path, (burnt_in, points) = public(f"data/stifles/{name}.png"), STIFLES[name]
    with Image.open(path) as image:
        bench = Bench(page, path.read_bytes(), image.size)
    bench.click(*points)
    assert bench.number("tpa") == pytest.approx(burnt_in, abs=1.5)


def test_a_simulated_film_comes_with_the_demos_suggestion_to_check(page):
    expect(page.locator("#inputs li")).to_have_count(5)
    page.get_by_role("button", name="Try a simulated film").click()
    expect(page.locator("#inputs .is-suggested")).to_have_count(5, timeout=30_000)
    expect(page.locator("#suggestion-status")).to_contain_text("simulated model")
    expect(page.locator("#value-saw_size strong")).to_have_text(re.compile(r"\d+ mm"))
    expect(page.locator("#review")).to_have_text("Unreviewed")

    Bench(page)
    expect(page.locator("#inputs .is-suggested")).to_have_count(0)
    expect(page.locator("#suggestion-status")).to_contain_text("No model of yours")


def test_from_a_film_to_a_confirmed_plan_on_one_page(page):
    bench = Bench(page)
    bench.click(*(mark["points"][0] for mark in TPLO.values()))
    expect(page.locator("#value-saw_size")).to_contain_text("no scale")

    page.select_option("#method", "ruler")
    bench.drag((800, 200), (800, 1200))
    page.fill("#millimetres", "100")
    expect(bench.value("saw_size")).to_have_text("15 mm")
    page.get_by_label("Target TPA").fill("6.5")
    assert bench.number("rotation") == pytest.approx(5.2, abs=0.15)

    expect(page.locator("#review")).to_have_text("Unreviewed")
    page.click("#confirm")
    expect(page.locator("#review")).to_have_text("Confirmed")
    page.reload()
    expect(page.locator("#review")).to_have_text("Confirmed")
    assert bench.number("rotation") == pytest.approx(5.2, abs=0.15)

    page.context.add_init_script("print = () => {}")
    with page.expect_popup() as opened:
        page.get_by_role("button", name="Print the plan").click()
    plan = opened.value
    expect(plan.locator("main")).to_contain_text(
        re.compile("Marks checked by.*15 mm.*100 mm ruler", re.S)
    )
    for paper in ("A4", "Letter"):
        assert b"/Count 1\n" in plan.pdf(format=paper)

    bench.drag((600, 360), (600, 380))
    expect(page.locator("#review")).to_have_text("Unreviewed")
    page.get_by_role("button", name="Delete this film").click()
    expect(page.locator("#invitation")).to_be_visible()
    assert not LooseFilm.objects.exists()


def test_a_suggestion_fills_in_all_but_what_the_user_has_placed(page, study, monkeypatch):
    marks = {key: mark | {"uncertainty": 4} for key, mark in TPLO.items()}
    model = SimpleNamespace(predict=lambda *_: SimpleNamespace(marks=marks))
    monkeypatch.setattr("annotate.learning.loading.model_of", lambda _: model)
    ModelVersion.objects.create(study=study, number=1, kind="quick", is_current=True, weights="w")
    page.reload()
    with page.expect_response("**/suggestions/"):
        bench = Bench(page)
    bench.click((620, 1500))
    run_jobs("suggesting")
    expect(page.locator("#inputs li small")).to_have_text(["corrected", *["suggested"] * 4])
    assert bench.number("tpa") == pytest.approx(26.57 + 5.71, abs=0.2)
    expect(page.locator("#review")).to_have_text("Unreviewed")


def test_a_pasted_screenshot_opens_and_other_content_is_refused(page):
    paste = """content => {
        const clipboardData = new DataTransfer();
        const bytes = Uint8Array.from(atob(content), c => c.charCodeAt(0));
        clipboardData.items.add(new File([bytes], "x"));
        document.dispatchEvent(new ClipboardEvent("paste", {clipboardData}));
    }"""
    expect(page.locator("#inputs li").first).to_be_attached()
    page.evaluate(paste, base64.b64encode(b"a letter").decode())
    expect(page.locator("#film-status")).to_contain_text("cannot be opened")
    page.evaluate(paste, base64.b64encode(GREY).decode())
    expect(page.locator("#film")).to_be_visible()
    with Image.open(io.BytesIO(GREY)) as image:
        assert LooseFilm.objects.get().picture["width"] == image.width
