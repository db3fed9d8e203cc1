import numpy as np
import pytest
from django.urls import reverse
from playwright.sync_api import expect

from annotate.cases import films
from tests.imaging.files import archive, dicom, noise, picture

pytestmark = pytest.mark.browser

SEND = """([kind, name, bytes]) => {
  const transfer = new DataTransfer();
  transfer.items.add(new File([new Uint8Array(bytes)], name));
  dispatchEvent(kind === "paste"
    ? new ClipboardEvent(kind, { clipboardData: transfer })
    : new DragEvent(kind, { dataTransfer: transfer }));
}"""


@pytest.fixture
def page(study, manager, page_of):
    page = page_of(manager)
    page.goto(reverse("cases:list", args=[study.slug]))
    return page


def status(page):
    """The report's summary, once the upload has ended."""
    page.wait_for_selector("#upload-report progress", state="hidden")
    return expect(page.locator("#upload-report [role=status]"))


def test_a_folder_is_uploaded_and_a_second_try_sends_only_what_is_missing(study, page, folder):
    files = {f"p{n}/IM1": dicom(noise(n), bits=8) for n in range(12)}
    files |= {"more.zip": archive({"a.png": picture(noise(20))}), "notes.txt": b"x"}
    path = folder(files | {"cut.png": picture(noise(21))[:200]})

    page.set_input_files("#folder", path)

    status(page).to_have_text(
        "Done: 1 added, 12 added under a longer name, 1 passed over, 1 refused."
    )
    expect(page.locator(".outcomes li").first).to_contain_text("cut.pngthe PNG file is truncated")
    expect(page.locator(".cases li")).to_have_count(13)
    assert study.cases.filter(name="p11/IM1").exists()

    page.reload()
    sent = []
    page.on("response", lambda reply: reply.url.endswith("/upload/") and sent.append(reply))
    page.set_input_files("#folder", folder({"cut.png": picture(noise(21))}))
    status(page).to_have_text("Done: 1 added, 13 already here, 1 passed over.")
    assert sorted(reply.text().count('"path"') for reply in sent) == [1, 1]


def test_a_later_folder_with_the_same_file_name_gives_its_own_name(study, page, folder):
    page.set_input_files("#folder", folder({"IM1": dicom(noise(1), bits=8)}, "first"))
    page.set_input_files("#folder", folder({"IM1": dicom(noise(2), bits=8)}, "second"))
    status(page).to_have_text("Done: 1 added, 1 added under a longer name.")
    assert {case.name for case in study.cases.all()} == {"IM1", "second/IM1"}


def test_a_paste_a_drop_and_a_choice_of_frame(study, page):
    page.evaluate(SEND, ["paste", "image.png", list(picture(noise(1)))])
    status(page).to_have_text("Done: 1 added.")
    page.evaluate(SEND, ["drop", "run.dcm", list(dicom(np.stack([noise(2), noise(3)]), bits=8))])
    page.get_by_label("Frame").fill("2")
    page.get_by_role("button", name="Add it").click()

    status(page).to_have_text("Done: 2 added.")
    assert study.cases.filter(name__startswith="pasted-").exists()
    assert np.array_equal(films.load_pixels(study.cases.get(name="run")), noise(3))


def test_a_dropped_connection_says_how_to_resume(page, folder):
    page.route("**/upload/", lambda route: route.abort())
    page.set_input_files("#files", folder({"a.dcm": dicom()}) / "a.dcm")
    expect(page.get_by_role("alert")).to_contain_text("add the same files again")


def test_a_ruler_a_ball_and_a_black_out(study, page, add):
    case = add("a", picture(noise(1, 400, 600) | 1))
    page.on("dialog", lambda dialog: dialog.accept())
    page.goto(reverse("cases:detail", args=[study.slug, case.pk]))

    def at(across, down):
        """A point on the screen, from the middle of the film."""
        box = page.locator("[data-sharp]").bounding_box()
        return box["x"] + box["width"] / 2 + across, box["y"] + box["height"] / 2 + down

    def drag(start, end):
        page.mouse.move(*start)
        page.mouse.down()
        page.mouse.move(*end, steps=4)
        page.mouse.up()

    def calibrated():
        page.get_by_label("True length").fill("20")
        page.get_by_role("button", name="Calibrate").click()
        expect(
            page.get_by_text(f"from a 20 mm {page.locator('[name=method]:checked').input_value()}")
        ).to_be_visible()
        case.refresh_from_db()
        return case.spacing_x_mm

    page.mouse.click(*at(-100, 0))
    page.mouse.click(*at(100, 0))
    by_ruler = calibrated()
    (left, _), (right, _) = case.calibration["mark"]["points"]
    assert (left + right) / 2 == pytest.approx(300, abs=1)
    assert by_ruler == pytest.approx(20 / (right - left))

    page.get_by_label("Marker ball").check()
    drag(at(0, 0), at(50, 0))
    assert calibrated() == pytest.approx(2 * by_ruler, rel=0.02)

    page.get_by_role("button", name="Black out a region").click()
    drag(at(-40, -40), at(40, 40))
    expect(page.get_by_text("The region is blacked out")).to_be_visible()
    case.refresh_from_db()
    assert films.load_pixels(case)[190:210, 290:310].max() == 1
