"""`fiducial measure` on TPLO readings, beside pandas reading the same file.

    python -m benchmarks.measure [--readings 100000]

Both are timed twice: the work alone, with the libraries loaded, and as a whole process.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

from morphometry.marks import Spacing
from morphometry.protocols import builtin_source, load_protocol
from morphometry.protocols.tables import measure_table

TYPICAL = {
    "tarsal_centre": (500, 1500),
    "eminence": (500, 300),
    "plateau_cranial": (420, 270),
    "plateau_caudal": (600, 360),
    "tuberosity": (300, 420),
}
READERS = 4


def write_table(path: Path, readings: int) -> None:
    points = np.random.default_rng(0).normal(list(TYPICAL.values()), 8, (readings, len(TYPICAL), 2))
    reading = np.repeat(np.arange(readings), len(TYPICAL))
    columns = {
        "case": [f"case_{number:06}" for number in reading // READERS],
        "reader": [f"reader_{number}" for number in reading % READERS],
        "landmark": list(TYPICAL) * readings,
        "x": points[..., 0].ravel().round(2),
        "y": points[..., 1].ravel().round(2),
    }
    pd.DataFrame(columns).to_csv(path, index=False)


def best_seconds(task: Callable[[], object]) -> float:
    times = []
    for _ in range(3):
        start = time.perf_counter()
        task()
        times.append(time.perf_counter() - start)
    return min(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--readings", type=int, default=100_000)
    readings = parser.parse_args().readings
    with tempfile.TemporaryDirectory() as folder:
        table, output = Path(folder, "landmarks.csv"), Path(folder, "measurements.csv")
        write_table(table, readings)
        protocol = load_protocol(builtin_source("tplo"))

        def measure() -> None:
            with output.open("w") as file:
                file.writelines(measure_table(protocol, table, Spacing(0.1, 0.1)))

        def run(*arguments: str) -> None:
            home = os.environ | {"FIDUCIAL_HOME": folder}
            with output.open("w") as file:
                subprocess.run([sys.executable, *arguments], stdout=file, check=True, env=home)

        script = "import pandas, sys; pandas.read_csv(sys.argv[1])"
        command = ["-m", "annotate", "measure", str(table), "--protocol=tplo", "--spacing=0.1"]
        timings = {
            "work alone": (best_seconds(lambda: pd.read_csv(table)), best_seconds(measure)),
            "whole process": (
                best_seconds(lambda: run("-c", script, str(table))),
                best_seconds(lambda: run(*command)),
            ),
        }
        print(f"{pd.read_csv(output)['value'].count():,} values from {readings:,} readings")
    for name, (reading, measuring) in timings.items():
        print(f"{name}: pandas {reading:.2f} s, ours {measuring:.2f} s, {measuring / reading:.1f}×")


if __name__ == "__main__":
    main()
