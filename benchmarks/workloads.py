"""Time Fiducial on the workloads of `benchmarks.label_studio`, and write the same keys.

    python -m benchmarks.workloads --images DIR --json OUT [--only NAME,...]

The site runs as `fiducial start` runs it, on its defaults, in a temporary folder. That module's
docstring defines the workloads. Here they mean:

upload_100       The drop zone's request, one film each, one after another, until each is a case
                 that can be opened. Repeated films become aliases, so DIR should hold 100.
list_10k         The first 100 cases from the REST API. Unlike Label Studio, it gives no total.
next_and_save_N  The reading room's two requests, in a blind round that wants one reader a case.
                 The protocol is `cephalometric`, so each save is also checked and measured:
                 `rate` is saves over the time until the last job that they caused has ended.
export_5k        The downloads of the export page.

idle_rss_after_suggestion has no counterpart, and runs only if named. It is `idle_rss` after a
model has been trained and has made a suggestion, once the workers have left.
"""

import csv
import io
import json
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from itertools import count
from pathlib import Path

from benchmarks.browser import browser
from benchmarks.runner import Figures, argument_parser, expect, keep_saving, run, timed
from benchmarks.site import Client, Site, wait_for
from benchmarks.studies import seed


def upload_100(site: Site, owner: Client, images: list[Path]) -> Figures:
    slug = seed(site, images[0]).slug

    def upload(image: Path) -> str:
        listing = json.dumps([{"path": image.name}])
        files = {"listing": ("listing", listing), "files": (image.name, image.read_bytes())}
        reply = owner.call("POST", f"/studies/{slug}/cases/upload/", files=files)
        return str(json.loads(reply.text.splitlines()[-1])["url"])

    seconds, pages = timed(lambda: [upload(image) for image in images])
    expect("cases", len(set(pages)), len(set(images)))
    owner.call("GET", f"{pages[-1]}tiles/0/0/0")
    return {"": (seconds, "s")}


def list_10k(site: Site, owner: Client, images: list[Path]) -> Figures:
    slug = seed(site, images[0], cases=10_000).slug
    token = site.python(
        "from annotate.api.tokens import create_token\n"
        "print(create_token(user=User.objects.get(is_superuser=True), name='Benchmark')[1])"
    )
    headers = {"Authorization": f"Bearer {token}"}
    fetch = partial(owner.call, "GET", f"/api/v1/studies/{slug}/cases/?limit=100", headers=headers)
    expect("rows", len(fetch().json()["results"]), 100)
    return {"": (1000 * statistics.median(timed(fetch)[0] for _ in range(5)), "ms")}


def next_and_save(accounts: int, site: Site, owner: Client, images: list[Path]) -> Figures:
    cases = 2000
    study = seed(site, images[0], cases=cases, readers=accounts, readers_per_case=1)
    site.wait_for_jobs()
    [(before,)] = site.query("SELECT count(*) FROM analysis_measurements")
    seeds = count()

    def once(reader: Client) -> None:
        study.submit(reader, study.next_turn(reader), next(seeds))

    figures, saves = keep_saving(once, study.readers, cases, drain=site.wait_for_jobs)
    [(after,)] = site.query("SELECT count(*) FROM analysis_measurements")
    expect("measured readings", after - before, saves)
    return figures


def export_5k(site: Site, owner: Client, images: list[Path]) -> Figures:
    study = seed(site, images[0], cases=5000, readers=1, readers_per_case=1, read=True)
    path, points = f"/studies/{study.slug}/export/", len(study.landmarks)
    csv_seconds, reply = timed(lambda: owner.call("GET", f"{path}landmarks/"))
    expect("CSV rows", len(list(csv.DictReader(io.StringIO(reply.text)))), 5000 * points)
    coco_seconds, reply = timed(lambda: owner.call("GET", f"{path}coco/"))
    records = reply.json()["annotations"]
    expect("COCO records", sum(record["num_keypoints"] == points for record in records), 5000)
    return {"csv": (csv_seconds, "s"), "coco": (coco_seconds, "s")}


def idle_rss_after_suggestion(site: Site, owner: Client, images: list[Path]) -> Figures:
    study = seed(site, images[0], kind="campaign", cases=3, readers=1, readers_per_case=1)
    [reader] = study.readers
    study.submit(reader, study.next_turn(reader), 0)
    site.wait_for_jobs()
    expect("suggested points", len(study.next_turn(reader)["suggestion"] or {}), 19)
    wait_for(lambda: not site.workers(), "the workers to leave")
    time.sleep(3)
    return {"": (site.megabytes(), "MB")}


WORKLOADS: dict[str, Callable[[Site, Client, list[Path]], Figures]] = {
    "upload_100": upload_100,
    "browser": browser,
    "list_10k": list_10k,
    "next_and_save_1": partial(next_and_save, 1),
    "next_and_save_16": partial(next_and_save, 16),
    "export_5k": export_5k,
    "idle_rss_after_suggestion": idle_rss_after_suggestion,
}


def main() -> int:
    parser = argument_parser(__doc__, list(WORKLOADS)[:-1])
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="fiducial-") as folder:
        site = Site(Path(folder))
        workloads = {name: partial(workload, site) for name, workload in WORKLOADS.items()}
        return run(parser, options, site, site.first_account, workloads)


if __name__ == "__main__":
    sys.exit(main())
