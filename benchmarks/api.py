"""Pages of the API's lists, on 100,000 cases with a million readings.

python -m benchmarks.api [--cases 100000]
python -m benchmarks.servers python -m benchmarks.api     (on PostgreSQL)
"""

import argparse
import os
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.site import Site


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, default=100_000)
    cases = parser.parse_args().cases
    database = {name: value for name, value in os.environ.items() if name == "DATABASE_URL"}
    with TemporaryDirectory() as folder:
        site = Site(Path(folder), env=database)
        print(site.python(f"from benchmarks.api_inside import measure; measure({cases})"))


if __name__ == "__main__":
    main()
