import pytest
from django.urls import reverse
from playwright.sync_api import expect

from annotate.protocols.models import SavedProtocol
from morphometry.protocols import load_protocol
from tests.factories import make_case, make_reading
from tests.protocols.bench import Bench
from tests.protocols.readings import builtin

pytestmark = pytest.mark.browser


def add(page, noun, name):
    page.get_by_role("button", name=f"Add a {noun}").click()
    page.keyboard.type(name)
    return page.locator(f"#{noun}s .entry").last


def test_a_protocol_is_made_and_tried_without_seeing_its_file(page_of, manager):
    page = page_of(manager)
    page.goto(reverse("protocols:new"))
    page.get_by_label("Name of the protocol").fill("Elbow: <b>carrying</b> angle")
    add(page, "landmark", "Wrist")
    row = add(page, "measurement", "Carrying angle")
    row.get_by_label("Kind").select_option("Angle")
    row.get_by_label("Flag if above").fill("80")
    names = page.locator("#landmarks").get_by_label("Name")
    names.nth(0).fill("Épaule")
    names.nth(1).fill("class")

    bench = Bench(page)
    expect(page.locator("#inputs li")).to_contain_text(["Épaule", "class", "Wrist"])
    bench.click((200, 200), (200, 800), (800, 800))
    assert bench.number("carrying_angle") == pytest.approx(90, abs=0.3)
    row.get_by_label("Corner at").select_option("Wrist")
    row.get_by_role("combobox", name="To", exact=True).select_option("class")
    expect(bench.value("carrying_angle")).to_contain_text("45.")

    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("link", name="Elbow: <b>carrying</b> angle")).to_be_visible()
    (measurement,) = load_protocol(SavedProtocol.objects.get().source).measurements
    assert (measurement.value, measurement.thresholds[0].above) == (
        "angle(epaule, wrist, class_2)",
        80,
    )


def test_a_copy_keeps_all_that_the_form_does_not_show_and_a_fault_stops_saving(page_of, manager):
    page = page_of(manager)
    page.goto(reverse("protocols:new") + "?copy=tplo")
    page.get_by_label("Name of the protocol").fill("Mine")
    with page.expect_download() as download:
        page.get_by_role("button", name="Download").click()
    copy, original = load_protocol(download.value.path().read_text()), builtin("tplo")
    assert copy.name == "Mine"
    for part in ("inputs", "measurements", "constructions", "checks", "parameters", "shapes"):
        assert getattr(copy, part) == getattr(original, part)

    page.locator("#landmarks").get_by_role("button", name="Remove").first.click()
    page.get_by_role("button", name="Save").click()
    expect(page.locator("#fault")).to_contain_text("Tibial axis: unknown name “tarsal_centre”")
    page.get_by_role("button", name="Edit as text").click()
    expect(page.locator("#fault")).to_contain_text("Line ")
    assert not SavedProtocol.objects.exists()


def test_a_study_with_readings_gains_a_measurement(page_of, manager, reader, study):
    make_reading(reader, make_case(study))
    page = page_of(manager)
    page.goto(reverse("protocols:study_edit", args=[study.slug]))
    expect(page.locator("#landmarks").get_by_role("button", name="Remove").first).to_be_disabled()
    add(page, "measurement", "Tibial length")
    page.get_by_role("button", name="Save to the study").click()
    expect(page.locator("main")).to_contain_text("now uses version 2")
    expect(page.locator("main")).to_contain_text("distance(tarsal_centre, eminence)")
