"""Import a million landmark rows, and export them beside a tenth as many.

    python -m benchmarks.exchange [--rows 1000000] [--formats landmarks,coco]

Each command is timed as a whole process, with its peak memory. An import includes computing the
measurements and the consensus.
"""

import argparse
import math
import time
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import psutil

from benchmarks.site import Site
from morphometry.protocols import builtin_source, load_protocol

READERS = 5
LANDMARKS = list(load_protocol(builtin_source("cephalometric")).inputs_by_key)
ADD_CASES = """
study = Study.objects.get(slug="{slug}")
Case.objects.bulk_create(
    Case(study=study, name=f"{{n:06}}", patient_key=str(n), width=1935, height=2400,
         spacing_x_mm=0.1, spacing_y_mm=0.1, spacing_source="manual")
    for n in range({cases})
)
"""


def write_table(path: Path, cases: int) -> None:
    random = np.random.default_rng(0)
    anatomy = random.uniform(300, 1600, (cases, 1, len(LANDMARKS), 2))
    points = random.normal(anatomy, 10, (cases, READERS, len(LANDMARKS), 2)).round(2)
    levels = [[f"{n:06}" for n in range(cases)], [f"reader_{n}" for n in range(READERS)], LANDMARKS]
    rows = pd.MultiIndex.from_product(levels, names=["case", "reader", "landmark"])
    pd.DataFrame(points.reshape(-1, 2), rows, ["x", "y"]).to_csv(path)


def timed(site: Site, *arguments: object) -> str:
    began, peak, cpu = time.perf_counter(), 0, 0.0
    process = site.launch(*arguments)
    while process.poll() is None:
        with suppress(psutil.Error):
            peak, cpu = max(peak, process.memory_info().rss), sum(process.cpu_times()[:2])
        time.sleep(0.02)
    assert process.returncode == 0, site.log.read_text()
    return (
        f"{time.perf_counter() - began:5.1f} s, {cpu:5.1f} s of CPU, {peak / 1e6:4.0f} MB at most"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--formats", default="landmarks,coco")
    options = parser.parse_args()
    for rows in (options.rows // 10, options.rows):
        with TemporaryDirectory() as temporary:
            folder, cases = Path(temporary), math.ceil(rows / READERS / len(LANDMARKS))
            site, table = Site(folder), folder / "table.csv"
            write_table(table, cases)
            site.command("create_study", "heads", "--protocol", "cephalometric")
            site.python(ADD_CASES.format(slug="heads", cases=cases))
            print(f"{cases * READERS * len(LANDMARKS):,} rows")
            print(f"  import            {timed(site, 'import_readings', 'heads', table)}")
            assert site.query("SELECT count(*) FROM analysis_measurements") == [(cases * READERS,)]
            for name in options.formats.split(","):
                taken = timed(site, "export", "heads", "--format", name, "--out", folder / name)
                print(f"  export {name:10} {taken}", flush=True)


if __name__ == "__main__":
    main()
