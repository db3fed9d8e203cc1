"""How much longer saving a reading takes while a model trains.

    python -m benchmarks.saving [--seconds 15]

One reader saves readings of 19 landmarks, with a pause after each, on a site that runs as
`fiducial start` runs it. Meanwhile a second study trains `quick` on five films: through `fiducial
train` in a session of its own, as from another terminal, and then in the site's worker. The session
matters on Linux, which shares the processors between sessions first and heeds `nice` only within
one. Idle saves are timed before each. The film is noise, which takes as long as any other.
"""

import argparse
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.site import ROOT, Client, Site, wait_for
from benchmarks.studies import SeededStudy, seed

PAUSE_SECONDS = 0.05
FILM_SHAPE = (2400, 1935)
LEARNING = "SELECT id, pid FROM jobs_job WHERE state = 'running' AND message LIKE 'Learning%'"


def time_saves(study: SeededStudy, seconds: float) -> list[float]:
    """Each save's milliseconds. Fetching the next case is not counted."""
    [reader], end = study.readers, time.monotonic() + seconds
    saves: list[float] = []
    while time.monotonic() < end:
        turn = study.next_turn(reader)
        time.sleep(PAUSE_SECONDS)
        began = time.perf_counter()
        study.submit(reader, turn, len(saves))
        saves.append(1000 * (time.perf_counter() - began))
    return saves


def time_saves_in_training(site: Site, study: SeededStudy, seconds: float) -> list[float]:
    wait_for(lambda: site.query(LEARNING), "the training to begin")
    saves = time_saves(study, seconds)
    if not site.query(LEARNING):
        raise SystemExit("The training ended before the saves did. Give fewer --seconds.")
    return saves


@contextmanager
def in_the_worker(site: Site, owner: Client, slug: str) -> Iterator[None]:
    owner.call("POST", f"/studies/{slug}/models/train/", data={"kind": "quick"})
    yield
    [(job, _)] = site.query(LEARNING)
    owner.call("POST", f"/studies/{slug}/models/jobs/{job}/cancel/")


@contextmanager
def in_another_terminal(site: Site, slug: str) -> Iterator[None]:
    command = [sys.executable, str(ROOT / "manage.py"), "train", slug]
    with (
        site.log.open("ab") as log,
        subprocess.Popen(command, env=site.env, stderr=log, start_new_session=True) as process,
    ):
        try:
            yield
            if [pid for _, pid in site.query(LEARNING)] != [process.pid]:
                raise SystemExit("A worker took the command's training. Run this again.")
        finally:
            process.send_signal(signal.SIGINT)


def measure(site: Site, film: Path, seconds: float) -> dict[str, list[float]]:
    owner = site.first_account()
    cases = round(4 * seconds / PAUSE_SECONDS) + 100
    read = seed(site, film, cases=cases, readers=1, readers_per_case=1)
    trained = seed(site, film, cases=5, readers=1, read=True).slug
    # The first saves load code, and start the worker that measures them.
    time_saves(read, 1)
    site.wait_for_jobs()

    saves = {"idle": time_saves(read, seconds / 2)}
    with in_another_terminal(site, trained):
        saves["fiducial train"] = time_saves_in_training(site, read, seconds)
    saves["idle"] += time_saves(read, seconds / 2)
    with in_the_worker(site, owner, trained):
        saves["worker"] = time_saves_in_training(site, read, seconds)
    return saves


def main() -> None:
    parser = argparse.ArgumentParser(epilog=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--seconds", type=float, default=15, help="of saving in each condition")
    seconds = parser.parse_args().seconds
    with tempfile.TemporaryDirectory(prefix="fiducial-") as folder, Site(Path(folder)) as site:
        film = Path(folder, "film.jpg")
        Image.fromarray(np.random.default_rng(0).integers(0, 256, FILM_SHAPE, np.uint8)).save(film)
        saves = measure(site, film, seconds)
    idle = np.percentile(saves["idle"], [50, 95])
    print(f"{'training':<16}{'saves':>6}{'median':>19}{'p95':>19}")
    for name, times in saves.items():
        ranks = np.percentile(times, [50, 95])
        cells = (
            f"{ms:8.1f} ms {ratio:5.2f}×" for ms, ratio in zip(ranks, ranks / idle, strict=True)
        )
        print(f"{name:<16}{len(times):>6}", *cells)


if __name__ == "__main__":
    main()
