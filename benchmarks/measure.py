"""`fiducial measure` on TPLO readings, beside pandas reading the same file.

    python -m benchmarks.measure [--readings 100000]

The command is timed as a whole process, start-up and output included; pandas, once imported.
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
    for _ in range(5):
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
        command = [sys.executable, "-m", "annotate", "measure", str(table)]
        command += ["--protocol", "tplo", "--spacing", "0.1"]

        def measure() -> None:
            with output.open("wb") as file:
                subprocess.run(
                    command, stdout=file, check=True, env=os.environ | {"FIDUCIAL_HOME": folder}
                )

        reading, measuring = best_seconds(lambda: pd.read_csv(table)), best_seconds(measure)
        values = pd.read_csv(output)["value"].count()
    print(f"pandas.read_csv   {reading:.2f} s")
    print(f"fiducial measure  {measuring:.2f} s, {values:,} values from {readings:,} readings")
    print(f"ratio             {measuring / reading:.1f} (target: under 10)")


if __name__ == "__main__":
    main()
