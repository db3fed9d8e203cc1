"""The reading room in headless Chromium with no GPU, at 1440 by 900.

    python -m benchmarks.browser --images DIR [--only NAME,...]

browser      The workload of that name in `benchmarks.label_studio`. A film counts as visible in the
             first animation frame in which it is drawn at full sharpness.
large_film   A cold open of a 16-bit film of 8000 by 3000 pixels, and of one of 1000 by 1000;
             medians of 5.
smoothness   Frames a second, and the main thread's CPU time a frame, while the large film fills
             the window and is panned, zoomed or windowed in every frame.
memory       The tab's resident memory after 20, 100 and 200 cases, garbage collected. Playwright is
             detached during the reading, as a tab keeps a copy of every reply for its debugger.
"""

import argparse
import getpass
import re
import statistics
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from shutil import which

import numpy as np
import psutil
from PIL import Image
from playwright.sync_api import Browser, Page, sync_playwright

from benchmarks.label_studio import CHROMIUM_FLAGS, LABELS, SCRIPT_BYTES
from benchmarks.runner import Figures, expect
from benchmarks.site import Client, Site, free_port, wait_for

PROTOCOL = "name: Points\nlandmarks:\n" + "".join(
    f"  - {{key: {label}, required: false}}\n" for label in LABELS
)
# Chromium refuses to use its sandbox as root.
_AS_ROOT = getpass.getuser() == "root"
MIDDLE = (580, 450)
WATCH_PAGE = """
window.shown = [];
addEventListener("click", event => { window.clicked = event.timeStamp; }, true);
let previous;
(function watch() {
  requestAnimationFrame(watch);
  const film = document.querySelector("#film .viewer-stage")?.dataset.sharp;
  if (!film || film === previous) return;
  previous = film;
  shown.push(performance.now());
})();
"""
FRAMES = 180
# Sends one event in each frame, and resolves to the frames a second.
ANIMATE = """async ([gesture, frames, [x, y]]) => {
  const stage = document.querySelector("#film .viewer-stage");
  const began = await new Promise(requestAnimationFrame);
  let now = began;
  for (let frame = 0; frame < frames; frame++) {
    const [across, down] = [Math.sin(frame / 15), Math.cos(frame / 15)];
    const reach = gesture === "pan" ? 300 : 60;
    stage.dispatchEvent(gesture === "zoom"
      ? new WheelEvent("wheel", {clientX: x, clientY: y, deltaY: -20 * across})
      : new PointerEvent("pointermove",
          {pointerId: 1, clientX: x + reach * across, clientY: y + reach * down}));
    now = await new Promise(requestAnimationFrame);
  }
  return 1000 * frames / (now - began);
}"""
# Places a point on each of so many films and submits it, and returns without waiting for that.
READ = """([cases, [clientX, clientY]]) => void (async () => {
  const stage = document.querySelector("#film .viewer-stage");
  const pause = ms => new Promise(resume => setTimeout(resume, ms));
  for (let last; cases--; ) {
    while (!stage.dataset.sharp || stage.dataset.sharp === last) await pause(20);
    last = stage.dataset.sharp;
    for (const type of ["pointerdown", "pointerup"]) {
      stage.dispatchEvent(new PointerEvent(type, {pointerId: 1, clientX, clientY}));
    }
    await pause(300);
    document.querySelector("#submit").click();
  }
})()"""


def browser(site: Site, owner: Client, images: list[Path]) -> Figures:
    room, waits = _room(site, "browser", images), []
    with _chromium() as chromium:
        page, cold_open = _open(chromium, owner, room)
        page.wait_for_timeout(1000)
        script_bytes = page.evaluate(SCRIPT_BYTES)
        for count in range(1, 9):
            page.mouse.click(*MIDDLE)
            page.wait_for_timeout(1000)
            with page.expect_response("**/submit"):
                page.locator("#submit").click()
            waits.append(_shown(page, count) - page.evaluate("window.clicked"))
    readings = "Reading.objects.filter(assignment__round__study__slug='browser')"
    expect("saved points", int(site.python(f"print(sum(len(r.marks) for r in {readings}))")), 8)
    return {
        "script_bytes": (script_bytes, "bytes"),
        "cold_open": (cold_open, "ms"),
        "save_to_next": (statistics.median(waits), "ms"),
    }


def large_film(site: Site, owner: Client, images: list[Path]) -> Figures:
    sizes = {"small": (1000, 1000), "large": (8000, 3000)}
    rooms = {name: _room(site, name, [_deep(site, images[0], sizes[name])]) for name in sizes}
    times: dict[str, list[float]] = {name: [] for name in sizes}
    with _chromium() as chromium:
        for name in [*sizes] * 5:
            page, milliseconds = _open(chromium, owner, rooms[name])
            times[name].append(milliseconds)
            page.context.close()
    small, large = (statistics.median(times[name]) for name in sizes)
    return {"small": (small, "ms"), "large": (large, "ms"), "ratio": (large / small, "times")}


def smoothness(site: Site, owner: Client, images: list[Path]) -> Figures:
    room = _room(site, "smoothness", [_deep(site, images[0], (8000, 3000))])
    figures: Figures = {}
    with _chromium() as chromium:
        page, _ = _open(chromium, owner, room, filtered=False)
        session = page.context.new_cdp_session(page)
        session.send("Performance.enable", {"timeDomain": "threadTicks"})

        def cpu_seconds() -> float:
            metrics = session.send("Performance.getMetrics")["metrics"]
            return float(next(m["value"] for m in metrics if m["name"] == "TaskDuration"))

        for _ in range(3):
            page.keyboard.press("+")
        page.wait_for_timeout(1500)
        for gesture in ("pan", "zoom", "window"):
            page.mouse.move(*MIDDLE)
            if gesture != "zoom":
                page.mouse.down(button="left" if gesture == "pan" else "right")
            before = cpu_seconds()
            figures[gesture] = (page.evaluate(ANIMATE, [gesture, FRAMES, MIDDLE]), "frames/s")
            figures[f"{gesture}_cpu"] = (1000 * (cpu_seconds() - before) / FRAMES, "ms")
            page.mouse.up(button="right" if gesture == "window" else "left")
    return figures


def memory(site: Site, owner: Client, images: list[Path]) -> Figures:
    room, port = _room(site, "memory", images[:201]), free_port()
    figures: Figures = {}

    def saved() -> int:
        return int(site.query("SELECT COUNT(*) FROM reading_reading")[0][0])

    before, done = saved(), 0
    with sync_playwright() as playwright, _unattached_chromium(site, port) as address:
        for count in (count for count in (20, 100, 200) if count < len(images)):
            with playwright.chromium.connect_over_cdp(address) as chromium:
                page = chromium.contexts[0].pages[0]
                if not done:
                    _sign_in(page, owner)
                    page.goto(owner.url + room)
                page.evaluate(READ, [count - done, MIDDLE])
            done = count
            wait_for(lambda: saved() - before >= done, "the cases to be read", 600)  # noqa: B023
            with playwright.chromium.connect_over_cdp(address) as chromium:
                page = chromium.contexts[0].pages[0]
                figures[f"after_{count}"] = (_tab_megabytes(chromium, page), "MB")
    return figures


def _room(site: Site, slug: str, images: list[Path]) -> str:
    """Make a study in which the first account reads these images, and give its room's path."""
    site.python(
        "from annotate.studies.creation import create_study;"
        f"create_study(name={slug!r}, protocol_source={PROTOCOL!r}, kind='reliability',"
        " owner=User.objects.get(is_superuser=True))"
    )
    site.command("import_images", slug, *dict.fromkeys(images))
    return f"/studies/{slug}/read/"


def _deep(site: Site, image: Path, size: tuple[int, int]) -> Path:
    """A radiograph stretched to a size and to 16 bits, with a detector's noise."""
    path = site.home.parent / f"{size[0]}x{size[1]}.tiff"
    stretched = np.asarray(Image.open(image).convert("F").resize(size)).clip(0, 255)
    noise = np.random.default_rng(0).integers(0, 400, stretched.shape, dtype=np.uint16)
    Image.fromarray((stretched * 250).astype(np.uint16) + noise).save(path)
    return path


@contextmanager
def _chromium() -> Iterator[Browser]:
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=which("chromium"), args=CHROMIUM_FLAGS, chromium_sandbox=not _AS_ROOT
        )


@contextmanager
def _unattached_chromium(site: Site, port: int) -> Iterator[str]:
    """The address of a browser that goes on running when Playwright leaves it."""
    options = ["--headless", "--window-size=1440,900", *CHROMIUM_FLAGS]
    if _AS_ROOT:
        options.append("--no-sandbox")
    profile = site.home.parent / "profile"
    options += [f"--remote-debugging-port={port}", f"--user-data-dir={profile}"]
    with subprocess.Popen(["chromium", *options, "about:blank"], stderr=subprocess.PIPE) as process:
        try:
            next(line for line in process.stderr or () if b"DevTools listening" in line)
            yield f"http://127.0.0.1:{port}"
        finally:
            process.terminate()


def _open(
    chromium: Browser, owner: Client, path: str, *, filtered: bool = True
) -> tuple[Page, float]:
    """A new profile's page, and the milliseconds from its navigation until the film is visible."""
    page = chromium.new_context(viewport={"width": 1440, "height": 900}).new_page()
    if filtered:
        # Label Studio's workload filters requests, which turns the HTTP cache off.
        page.context.route(
            re.compile(rf"^(?!{re.escape(owner.url)}/)"), lambda route: route.abort()
        )
    _sign_in(page, owner)
    page.add_init_script(WATCH_PAGE)
    page.goto(owner.url + path, wait_until="commit")
    return page, _shown(page, 0)


def _sign_in(page: Page, owner: Client) -> None:
    for cookie in owner.cookies:
        page.context.add_cookies(
            [{"name": cookie.name, "value": cookie.value or "", "url": owner.url}]
        )


def _shown(page: Page, count: int) -> float:
    return float(page.wait_for_function("n => window.shown?.[n]", arg=count).json_value())


def _tab_megabytes(chromium: Browser, page: Page) -> float:
    page.wait_for_timeout(1000)
    page.request_gc()
    processes = chromium.new_browser_cdp_session().send("SystemInfo.getProcessInfo")["processInfo"]
    renderers = [psutil.Process(each["id"]) for each in processes if each["type"] == "renderer"]
    return max(renderer.memory_info().rss for renderer in renderers) / 1e6


WORKLOADS: dict[str, Callable[[Site, Client, list[Path]], Figures]] = {
    workload.__name__: workload for workload in (browser, large_film, smoothness, memory)
}


def main() -> None:
    parser = argparse.ArgumentParser(epilog=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--images", required=True, type=Path, metavar="DIR")
    parser.add_argument("--only", default=",".join(WORKLOADS), metavar="NAME,...")
    arguments = parser.parse_args()
    images = sorted(arguments.images.glob("*.jpg"))
    with tempfile.TemporaryDirectory() as folder, Site(Path(folder)) as site:
        owner = site.first_account()
        for name in arguments.only.split(","):
            chosen = images if name == "memory" else images[:100]
            for part, (value, unit) in WORKLOADS[name](site, owner, chosen).items():
                print(f"{f'{name}.{part}':<26}{value:>12.2f} {unit}", flush=True)


if __name__ == "__main__":
    main()
