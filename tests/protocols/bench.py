"""Films for quick measure, and its page as a user works it."""

import numpy as np
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse
from playwright.sync_api import expect

from morphometry.imaging.pictures import to_png

GREY = to_png(np.tile(np.arange(250, dtype=np.uint8), (1600, 4)))


def upload(client, content=GREY, **fields):
    return client.post(
        reverse("protocols:upload"), {"file": SimpleUploadedFile("film", content), **fields}
    )


def post(client, url, **body):
    return client.post(url, body, content_type="application/json")


class Bench:
    def __init__(self, page, content=GREY, size=(1000, 1600)):
        self.page, self.size = page, size
        self.stage = page.locator("#film .viewer-stage")
        expect(page.locator("#inputs li").first).to_be_attached()
        page.set_input_files(
            "#film-file", {"name": "Rex.png", "mimeType": "image/png", "buffer": content}
        )
        expect(page.locator("#film .viewer-stage[data-sharp$='tiles/']")).to_be_visible()

    def at(self, x, y):
        box, (width, height) = self.stage.bounding_box(), self.size
        zoom = min(box["width"] / width, box["height"] / height)
        return (
            box["x"] + box["width"] / 2 + (x - width / 2) * zoom,
            box["y"] + box["height"] / 2 + (y - height / 2) * zoom,
        )

    def click(self, *points):
        for point in points:
            self.page.mouse.click(*self.at(*point))

    def drag(self, start, end):
        self.page.mouse.move(*self.at(*start))
        self.page.mouse.down()
        self.page.mouse.move(*self.at(*end), steps=3)
        self.page.mouse.up()

    def value(self, key):
        return self.page.locator(f"#value-{key} strong")

    def number(self, key):
        expect(self.page.locator("#values")).to_have_attribute("aria-busy", "false")
        return float(self.value(key).inner_text().split()[0].rstrip("°").replace("−", "-"))
