"""The `fiducial` command."""

import gc
import os
import sys

from django.core.management import execute_from_command_line


def main() -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "annotate.site.settings"
    # A command mostly makes objects that last, which collecting often, or on exit, only slows.
    gc.set_threshold(50_000)
    execute_from_command_line(sys.argv)
    gc.freeze()


if __name__ == "__main__":
    main()
