"""Store a small site as this version makes it, for every later version to open.

    python -m tests.site.stored_site 0.1

writes tests/site/stored/0.1/. Run it for each release, and never change an earlier release's.
"""

import csv
import hashlib
import io
import json
import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.site import Site

STORED = Path(__file__).with_name("stored")
PROTOCOL = """\
name: Hand
landmarks:
  - key: wrist
  - key: thumb_tip
measurements:
  - key: reach
    value: distance(wrist, thumb_tip)
"""
CASES = 6
FORGET_THIS_MACHINE = """
from django.db import connection
Job.objects.update(host="")
Session.objects.all().delete()
connection.cursor().execute("VACUUM")
"""


def what_it_holds(site):
    """What an owner finds on a running site: it must not change from version to version."""
    owner = site.client().sign_in("owner")
    turn = owner.call("POST", "/studies/hands/read/next", json={}).json()["turn"]
    tile = owner.call("GET", f"{turn['film']['tiles']}0/0/0").content
    report = site.home.with_name("report")
    site.command("report", "hands", "--out", report)
    site.command("export", "hands", "--format", "landmarks", "--out", report / "landmarks.csv")
    rows = csv.DictReader(io.StringIO((report / "landmarks.csv").read_text("utf-8-sig")))
    statistics = json.loads((report / "statistics.json").read_text())
    return {
        "draft": turn["draft"],
        "tile": hashlib.sha256(tile).hexdigest(),
        "icc": round(statistics["measurements"]["reach"]["inter"]["icc"], 8),
        "landmarks": sorted(
            f"{r['case']} {r['reader']} {r['landmark']} {float(r['x'])} {float(r['y'])}"
            for r in rows
        ),
    }


def fill(site, folder):
    (folder / "films").mkdir()
    (folder / "hand.yaml").write_text(PROTOCOL)
    table = ["case,reader,landmark,x,y"]
    for case in range(CASES):
        ramp = np.add.outer(np.arange(96), np.arange(96) * (case + 2)).astype(np.uint16)
        Image.fromarray(ramp * 16).save(folder / f"films/hand_{case}.png")
        for number, reader in enumerate(["reader_a", "reader_b"]):
            slip = (case * 3 + number * 5) % 7 / 2
            table.append(f"hand_{case},{reader},wrist,{10 + slip},80")
            table.append(f"hand_{case},{reader},thumb_tip,{30 + 8 * case},{20 + slip}")
    (folder / "readings.csv").write_text("\n".join(table))

    owner = site.first_account()
    site.command("create_study", "hands", "--protocol", folder / "hand.yaml")
    site.command("import_images", "hands", folder / "films", "--spacing", "0.2")
    site.command("import_readings", "hands", folder / "readings.csv")
    site.python("Member.objects.exclude(user=None).update(is_reader=True)")
    turn = owner.call("POST", "/studies/hands/read/next", json={}).json()["turn"]
    draft = {"revision": 0, "changes": {"marks.wrist": {"points": [[12.5, 78.0]]}}}
    owner.call("POST", f"{turn['url']}draft", json=draft)


def main(version):
    out = STORED / version
    out.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        with Site(folder) as site:
            fill(site, folder)
            (out / "expected.json").write_text(json.dumps(what_it_holds(site), indent=2) + "\n")
            site.wait_for_jobs()
        site.python(FORGET_THIS_MACHINE)
        site.command("backup", out / "backup.zip")
        shutil.rmtree(site.home / "broker", ignore_errors=True)
        shutil.make_archive(out / "home", "zip", site.home)


if __name__ == "__main__":
    main(sys.argv[1])
