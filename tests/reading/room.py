"""Films with known pixels, and the room as a reader works it."""

from itertools import count

import numpy as np
from django.urls import reverse
from playwright.sync_api import expect

from annotate.cases.adding import add_image
from annotate.learning.models import ModelVersion, Suggestion
from annotate.reading.models import Reading
from morphometry.imaging import Radiograph
from tests.factories import TPLO_MARKS, make_assignment

SHAPES = """
name: Shapes
landmarks:
  - {key: spot, required: false}
  - {key: edge, kind: line, required: false}
  - {key: bone, kind: outline, required: false}
  - {key: head, kind: circle, required: false}
"""

_numbers = count(1)


def make_film(study, pixels=None, *, window=None, spacing=None):
    """A case with pixels; by default a grey one of 1000 by 1600, unlike any other."""
    number = next(_numbers)
    if pixels is None:
        pixels = np.full((1600, 1000), 90, np.uint8)
        pixels[0, :2] = divmod(number, 256)
    image = Radiograph(pixels, window or (0, np.iinfo(pixels.dtype).max))
    return add_image(study=study, name=f"secret_{number}", image=image, spacing=spacing)[0]


def make_suggestion(case, marks=TPLO_MARKS):
    model, _ = ModelVersion.objects.get_or_create(
        study=case.study, number=1, name="Model 1", kind="quick", is_current=True
    )
    return Suggestion.objects.create(model_version=model, case=case, marks=marks)


def make_assisted(reader, case, marks=TPLO_MARKS):
    return make_assignment(reader, case, mode="assisted", suggestion=make_suggestion(case, marks))


def url_of(assignment, name="assignment", *more):
    return reverse(f"reading:{name}", args=[assignment.reader.study.slug, assignment.token, *more])


def post(client, assignment, name, **body):
    return client.post(url_of(assignment, name), body, content_type="application/json")


def live_marks(assignment):
    return Reading.objects.live().get(assignment=assignment).marks


class Room:
    """The room, open on one assignment."""

    def __init__(self, page, assignment):
        self.page, self.assignment = page, assignment
        self.stage = page.locator("#film .viewer-stage")
        page.goto(url_of(assignment))
        self.wait_for(assignment)

    def wait_for(self, assignment):
        self.assignment = assignment
        expect(self.stage).to_have_attribute("data-sharp", f"{url_of(assignment)}tiles/")

    def settle(self):
        """Wait until what was just asked for is drawn, and sharp."""
        self.page.evaluate("new Promise(requestAnimationFrame)")
        self.wait_for(self.assignment)

    def at(self, x, y):
        """Where a pixel of the film is on the page, while the film is upright and fitted."""
        box, case = self.stage.bounding_box(), self.assignment.case
        zoom = min(box["width"] / case.width, box["height"] / case.height)
        return (
            box["x"] + box["width"] / 2 + (x - case.width / 2) * zoom,
            box["y"] + box["height"] / 2 + (y - case.height / 2) * zoom,
        )

    def click(self, *points):
        for point in points:
            self.page.mouse.click(*self.at(*point))

    def drag(self, *points, steps=2, button="left"):
        mouse = self.page.mouse
        first, *rest = (self.at(*point) for point in points)
        mouse.move(*first)
        mouse.down(button=button)
        for point in rest:
            mouse.move(*point, steps=steps)
        mouse.up(button=button)

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def row(self, label):
        return self.page.locator("#inputs li button", has_text=label)

    def saved(self):
        """The marks that the server holds as a draft, once the room says that they are saved."""
        expect(self.page.locator("#saved")).to_have_text("Saved")
        self.assignment.refresh_from_db()
        fields = self.assignment.draft.fields
        return {name[6:]: mark for name, mark in fields.items() if name.startswith("marks.")}

    def submit(self):
        """Press Enter, and return the stored marks."""
        self.page.wait_for_timeout(300)
        with self.page.expect_response("**/submit") as reply:
            self.press("Enter")
        assert reply.value.status == 200
        return live_marks(self.assignment)
