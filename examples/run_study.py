"""Run a small study from start to finish through Fiducial's API.

    pip install requests numpy pillow
    FIDUCIAL_TOKENS="MANAGER READER READER" python run_study.py http://localhost:8000 results/

The three tokens belong to three accounts. The films are drawn here, the readers are simulated,
and the outside model is a few lines of NumPy: put your own in their places.
"""

import io
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from time import sleep
from typing import Any

import numpy as np
import requests
from numpy.typing import NDArray
from PIL import Image

PROTOCOL = """
name: Two beads
landmarks:
  - key: upper
  - key: lower
measurements:
  - key: gap
    value: distance(upper, lower)
"""
CASES = 8
SIDE = 128
Marks = dict[str, dict[str, list[list[float]]]]
random = np.random.default_rng(0)


class Fiducial:
    """One user's connection."""

    def __init__(self, site: str, token: str) -> None:
        self.root = f"{site.rstrip('/')}/api/v1/"
        self.session = requests.Session()
        self.session.headers["Authorization"] = f"Bearer {token}"

    def call(self, method: str, path: str, **options: Any) -> Any:
        """The reply's JSON, or else its bytes."""
        url = path if path.startswith(self.root) else self.root + path
        reply = self.session.request(method, url, timeout=120, **options)
        if not reply.ok:
            raise RuntimeError(f"{method} {path}: {reply.json()['detail']}")
        is_json = reply.headers.get("Content-Type") == "application/json"
        return reply.json() if is_json else reply.content

    def get(self, path: str, **query: object) -> Any:
        return self.call("GET", path, params=query)

    def post(self, path: str, **body: object) -> Any:
        return self.call("POST", path, json=body)

    def each(self, path: str) -> Iterator[Any]:
        """Every item of a list, a page at a time."""
        while path:
            page = self.get(path)
            yield from page["results"]
            path = page["next"]

    def wait(self, job: dict[str, Any]) -> None:
        while job["state"] in ("queued", "running"):
            sleep(0.3)
            job = self.get(f"jobs/{job['id']}/")
        if job["state"] != "done":
            raise RuntimeError(f"{job['title']}: {job['message'] or job['state']}")


def draw_film(gap: int) -> bytes:
    y, x = np.mgrid[:SIDE, :SIDE]
    beads = sum(np.exp(-((x - 64) ** 2 + (y - row) ** 2) / 8) for row in (30, 30 + gap))
    pixels = 200 * beads + random.uniform(0, 20, (SIDE, SIDE))
    Image.fromarray(pixels.astype(np.uint8)).save(file := io.BytesIO(), "PNG")
    return file.getvalue()


def outside_model(pixels: NDArray[Any]) -> Marks:
    """The brightest pixel of each half. A pixel's centre is half a pixel from its corner."""
    marks = {}
    for key, top in (("upper", 0), ("lower", SIDE // 2)):
        row, column = divmod(int(pixels[top : top + SIDE // 2].argmax()), SIDE)
        marks[key] = {"points": [[column + 0.5, top + row + 0.5]]}
    return marks


def simulated_reader(pixels: NDArray[Any]) -> Marks:
    return {
        key: {"points": (mark["points"] + random.normal(0, 1, 2)).tolist()}
        for key, mark in outside_model(pixels).items()
    }


def decode(png: bytes) -> NDArray[Any]:
    return np.asarray(Image.open(io.BytesIO(png)))


def read_all(reader: Fiducial, study: str) -> None:
    """Read blind where there is no suggestion, and otherwise accept it."""
    while turn := reader.post(f"{study}assignments/next/")["assignment"]:
        assignment = f"{study}assignments/{turn['token']}/"
        marks = turn["suggestion"] or simulated_reader(decode(reader.get(f"{assignment}pixels/")))
        reader.post(f"{assignment}submit/", marks=marks, seconds=5)


def run_study(manager: Fiducial, readers: list[Fiducial], out: Path) -> dict[str, Any]:
    made = manager.post("studies/", name="Simulated beads", yaml=PROTOCOL, owner_reads=False)
    study = f"studies/{made['slug']}/"
    manager.call(
        "PATCH", f"{study}members/{made['member']}/", json={"roles": ["manager", "adjudicator"]}
    )
    invitation = manager.post(f"{study}invitations/", roles=["reader"], places=len(readers))
    for reader in readers:
        reader.post("join/", secret=invitation["secret"])

    films = [("files", (f"bead_{n}.png", draw_film(40 + 6 * n))) for n in range(CASES)]
    for outcome in manager.call("POST", f"{study}cases/", files=films, data={"spacing": "0.5"})[
        "results"
    ]:
        print(outcome["path"], outcome["status"], outcome["message"])

    suggestions = [
        {
            "case": case["id"],
            "marks": outside_model(decode(manager.get(f"{study}cases/{case['id']}/pixels/"))),
        }
        for case in manager.each(f"{study}cases/")
    ]
    model = manager.post(f"{study}suggestions/", model="Brightest", suggestions=suggestions)[
        "model"
    ]

    for reader in readers:
        read_all(reader, study)
    worst = manager.post(f"{study}adjudication/next/")["assignment"]
    manager.post(f"{study}assignments/{worst['token']}/submit/", marks=worst["marks"])

    manager.post(f"{study}models/{model['number']}/make-current/")
    manager.post(f"{study}rounds/", mode="assisted", readers_per_case=1)
    read_all(readers[0], study)
    manager.post(f"{study}lock/")

    out.mkdir(parents=True, exist_ok=True)
    (out / "measurements.csv").write_bytes(manager.get(f"{study}export/", format="measurements"))
    manager.wait(manager.post(f"{study}report/"))
    (out / "report.html").write_bytes(manager.get(f"{study}report/file/", name="report.html"))
    manager.wait(manager.post(f"{study}releases/", description="Simulated films and readers."))
    (out / "release.zip").write_bytes(manager.get(f"{study}releases/1/file/"))
    statistics: dict[str, Any] = manager.get(f"{study}report/statistics/")
    return statistics


def main() -> None:
    site, out = sys.argv[1:]
    manager, *readers = (Fiducial(site, token) for token in os.environ["FIDUCIAL_TOKENS"].split())
    gap = run_study(manager, readers, Path(out))["measurements"]["gap"]
    print(f"Inter-reader ICC of the gap: {gap['inter']['icc']:.3f} on {gap['cases']} cases")


if __name__ == "__main__":
    main()
