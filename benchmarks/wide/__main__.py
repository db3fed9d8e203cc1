"""Time every page, endpoint and command on a study of 100 cases and on one of 100,000.

    python -m benchmarks.wide [--folder DIR] [--only PATTERN] [--long] [--cases 100000]
    python -m benchmarks.servers python -m benchmarks.wide      (on PostgreSQL)

Both studies are in one site, and have ten readings a case. A request is made in this process and
then rolled back, so its time has no network and no commit in it; the median of three is shown.
Every "next case" is the first that its process deals. A command is run once, as a process.
CPU time includes that of a PostgreSQL on this machine, but not for commands.

The exit status is 1 if a request or a command fails, is over its limit, or is neither timed nor
excused. Limits are 300 ms for a request and a second for a light command. Work that sends or
rewrites the whole study has none, and runs only with --long.
"""

import argparse
import os
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import django

from benchmarks.site import Site


def main() -> int:
    parser = argparse.ArgumentParser(epilog=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--folder", type=Path, help="keep the site here, and use it again")
    parser.add_argument("--only", default="", metavar="PATTERN", help="a regular expression")
    parser.add_argument("--long", action="store_true", help="also work on the whole study")
    parser.add_argument("--cases", type=int, default=100_000, help="rounded down to hundreds")
    options = parser.parse_args()
    with TemporaryDirectory() as temporary:
        database = {name: value for name, value in os.environ.items() if name == "DATABASE_URL"}
        site = Site(options.folder or Path(temporary), env=database)
        os.environ.clear()
        os.environ.update(site.env, DJANGO_SETTINGS_MODULE="annotate.site.settings")
        django.setup()
        from benchmarks.wide.timing import run

        return 0 if run(site, cases=options.cases, only=options.only, long=options.long) else 1


if __name__ == "__main__":
    sys.exit(main())
