"""A study on a running site, and readers who work in it over HTTP as the reading room does."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchmarks.site import Client, Site
from morphometry.marks import Marks


def marks(landmarks: list[str], seed: int) -> Marks:
    """Points that differ from seed to seed, on any film of at least 500 pixels a side."""
    return {
        key: {
            "points": [[40 + 20 * n + seed * (n + 1) % 97 / 4, 40 + n * 173 % 400 + seed % 89 / 4]]
        }
        for n, key in enumerate(landmarks)
    }


@dataclass(frozen=True)
class SeededStudy:
    slug: str
    landmarks: list[str]
    checks: list[str]
    readers: list[Client]

    def next_turn(self, reader: Client) -> dict[str, Any]:
        reply = reader.call("POST", f"/studies/{self.slug}/read/next", timeout=60, json={})
        turn: dict[str, Any] = reply.json()["turn"]
        return turn

    def submit(self, reader: Client, turn: dict[str, Any], seed: int) -> None:
        body = {"marks": marks(self.landmarks, seed), "seconds": 1, "confirmed": self.checks}
        reader.call("POST", f"{turn['url']}submit", timeout=60, json=body)


def seed(
    site: Site,
    film: Path,
    *,
    kind: str = "reliability",
    cases: int = 0,
    readers: int = 0,
    readers_per_case: int | None = None,
    read: bool = False,
) -> SeededStudy:
    """A study of 19 landmarks whose cases all show `film`. With `read`, each has one reading."""
    arguments = {"kind": kind, "film": str(film), "cases": cases, "readers": readers}
    arguments |= {"readers_per_case": readers_per_case, "read": read}
    made = json.loads(site.python(f"from benchmarks.seeding import seed; seed(**{arguments!r})"))
    clients = []
    for session in made.pop("sessions"):
        client = site.client()
        client.cookies.update({"sessionid": session, "csrftoken": session})
        clients.append(client)
    return SeededStudy(**made, readers=clients)
