"""Sixteen readers who keep reading, and keep a record of what the site acknowledged."""

import json
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import count
from uuid import UUID

import numpy as np
import requests
from PIL import Image

from benchmarks.site import wait_for
from benchmarks.studies import marks, seed

READERS = 16
PAUSE_SECONDS = 0.5


class Load:
    def __init__(self, site, cases):
        film = site.log.with_name("film.png")
        Image.fromarray(np.tile(np.arange(512, dtype=np.uint16), (512, 1))).save(film)
        self.site = site
        self.study = seed(site, film, cases=cases, readers=READERS, readers_per_case=2)
        self.acknowledged = {}
        self.refusals = set()
        self.failed = False
        self.seeds = count()
        self.ending = threading.Event()

    def __enter__(self):
        self.pool = ThreadPoolExecutor(READERS)
        self.loops = [self.pool.submit(self.read, reader) for reader in self.study.readers]
        return self

    def __exit__(self, error, *_):
        self.failed = error is not None
        self.ending.set()
        for loop in self.loops:
            loop.result()
        self.pool.shutdown()

    def read(self, reader):
        while not self.ending.wait(PAUSE_SECONDS):
            if turn := self.insist(self.study.next_turn, reader):
                number = next(self.seeds)
                self.insist(self.study.submit, reader, turn, number)
                assert turn["token"] not in self.acknowledged, "a finished case was served again"
                self.acknowledged[turn["token"]] = marks(self.study.landmarks, number)

    def insist(self, request, *arguments):
        """Send it again until it is answered, as the reading room does. A refusal is a failure."""
        while not self.failed:
            with suppress(requests.ConnectionError, requests.exceptions.ChunkedEncodingError):
                try:
                    return request(*arguments)
                except requests.HTTPError as error:
                    if error.response.status_code != 503:
                        raise
                    self.refusals.add(error.response.text)
            time.sleep(0.3)
        return None

    def wait_for_more(self, saves=READERS):
        goal = len(self.acknowledged) + saves

        def reached():
            for loop in self.loops:
                if loop.done():
                    loop.result()
            return len(self.acknowledged) >= goal

        wait_for(reached, "reading to go on")


def stored_readings(site):
    """Every reading's token and points, superseded ones included."""
    rows = site.query(
        "SELECT token, CAST(marks AS text) FROM reading_reading"
        " JOIN rounds_assignment ON rounds_assignment.id = assignment_id"
    )
    return [
        (
            str(UUID(str(token))),
            {key: {"points": m["points"]} for key, m in json.loads(text).items()},
        )
        for token, text in rows
    ]
