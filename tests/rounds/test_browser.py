import pytest
from django.urls import reverse
from playwright.sync_api import expect

from annotate.studies.models import Study
from tests.factories import TPLO_MARKS, make_member, make_reading, points
from tests.reading.room import make_film

pytestmark = [pytest.mark.browser, pytest.mark.django_db(transaction=True)]


def wait_for_film(page, case):
    tiles = f"{reverse('rounds:review', args=[case.study.slug, case.pk])}tiles/"
    expect(page.locator(".viewer-stage")).to_have_attribute("data-sharp", tiles)


def test_a_surgeon_sets_up_and_screens_the_two_circle_study(page_of, manager):
    page = page_of(manager)
    page.goto("/")
    page.get_by_role("link", name="New study").click()
    page.get_by_label("Name", exact=True).fill("Slopes")
    page.get_by_label("Posterior tibial slope").check()
    page.get_by_role("button", name="Create the study").click()

    page.get_by_role("link", name="Rounds").first.click()
    page.get_by_role("link", name="Edit Round 1").click()
    page.get_by_label("Or tick just what one measurement needs").select_option(
        "Slope (two circles)"
    )
    page.get_by_role("button", name="Save").click()
    page.get_by_role("link", name="Add a repeat round").click()
    page.get_by_role("button", name="Open the round").click()
    expect(page.get_by_text("Round 2 is open.")).to_be_visible()

    study = Study.objects.get(name="Slopes")
    first, second = study.rounds.order_by("number")
    assert len(first.inputs) == 4
    assert (second.inputs, second.repeats, second.washout_days) == (first.inputs, first, 28)

    films = [make_film(study) for _ in range(2)]
    page.get_by_role("link", name="Screening").click()
    page.get_by_role("link", name="Screen 2 films").click()
    for film, key in zip(films, ["Enter", "d"], strict=True):
        wait_for_film(page, film)
        page.keyboard.press(key)
    expect(page.get_by_text("Excluded: Poor exposure")).to_be_visible()
    assert list(study.cases.included()) == films[:1]


def test_review_draws_each_reader_and_returns_a_reading(page_of, study, manager):
    case = make_film(study)
    make_reading(make_member(study, name="Reader 1"), case)
    second = make_member(study, name="Reader 2")
    make_reading(second, case, TPLO_MARKS | points(tuberosity=(200, 500)))
    page = page_of(manager)

    page.goto(reverse("rounds:review", args=[study.slug, case.pk]))
    wait_for_film(page, case)
    expect(page.locator(".viewer-stage g.reader")).to_have_count(2)
    stage, legend = (page.locator(f".viewer-{part}").bounding_box() for part in ("stage", "legend"))
    assert legend["y"] >= stage["y"] + stage["height"] - 1
    page.get_by_text("Return it with a note").last.click()
    page.get_by_label("Note to Reader 2").press_sequentially("Not the tuberosity")
    page.get_by_role("button", name="Return to Reader 2").click()

    expect(page.get_by_text("Returned")).to_be_visible()
    assert second.assignments.get().return_note == "Not the tuberosity"
