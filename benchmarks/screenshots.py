"""The manual's screenshots, from `fiducial demo` on a throw-away site.

python -m benchmarks.screenshots [--out FOLDER]
"""

import argparse
import io
import tempfile
from collections.abc import Iterator
from pathlib import Path
from shutil import which

from PIL import Image
from playwright.sync_api import Page, sync_playwright

from benchmarks.label_studio import CHROMIUM_FLAGS
from benchmarks.site import ROOT, Site

STUDY = "/studies/demo-tplo-planning/"
WIDTH = 1280
GREYS = [round(step * 255 / 63) for step in range(64)]


def scenes(page: Page) -> Iterator[str]:
    """Bring up each picture in turn, and give its name."""
    film = page.locator(".viewer-stage[data-sharp]")
    page.goto(STUDY)
    yield "overview"

    page.goto(f"{STUDY}cases/", wait_until="networkidle")
    yield "cases"

    page.goto(f"{STUDY}rounds/")
    yield "rounds"

    page.goto(f"{STUDY}read/")
    film.wait_for()
    page.wait_for_load_state("networkidle")
    yield "room"

    page.goto(f"{STUDY}cases/2/review/")
    film.wait_for()
    yield "review"

    page.goto(f"{STUDY}report/")
    page.get_by_role("button", name="Make the report").click()
    page.get_by_role("link", name="Printable").wait_for()
    page.set_viewport_size({"width": WIDTH, "height": 1250})
    yield "report"

    page.set_viewport_size({"width": WIDTH, "height": 800})
    plot = page.locator("figure", has_text="Bland–Altman").first
    plot.evaluate("figure => figure.scrollIntoView({block: 'center'})")
    yield "plots"


def with_palette(screenshot: bytes) -> Image.Image:
    """A smaller picture. The palette has every grey first, or a film would come out tinted."""
    picture = Image.open(io.BytesIO(screenshot)).convert("RGB")
    colours = picture.quantize(256 - len(GREYS), Image.Quantize.FASTOCTREE).getpalette() or []
    palette = Image.new("P", (1, 1))
    palette.putpalette([*(grey for grey in GREYS for _ in "rgb"), *colours])
    return picture.quantize(palette=palette, dither=Image.Dither.NONE)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=ROOT / "docs/images")
    out = parser.parse_args().out
    out.mkdir(parents=True, exist_ok=True)
    with (
        tempfile.TemporaryDirectory() as folder,
        Site(Path(folder)) as site,
        sync_playwright() as playwright,
    ):
        owner = site.first_account()
        site.command("demo")
        browser = playwright.chromium.launch(executable_path=which("chromium"), args=CHROMIUM_FLAGS)
        page = browser.new_page(base_url=site.url, viewport={"width": WIDTH, "height": 800})
        page.set_default_timeout(120_000)
        session = owner.cookies["sessionid"]
        page.context.add_cookies([{"name": "sessionid", "value": session, "url": site.url}])
        for name in scenes(page):
            path = out / f"{name}.png"
            with_palette(page.screenshot()).save(path, optimize=True)
            print(f"{path}: {path.stat().st_size // 1000} kB")


if __name__ == "__main__":
    main()
